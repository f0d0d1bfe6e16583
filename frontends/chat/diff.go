package chat

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"github.com/charmbracelet/x/ansi"

	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/frontends/internal/markdown"
)

// diff gives the painted lines of a change to the file at path, with every character visible.
func (p *pane) diff(path string, change *tools.Change, width int) (lines []string) {
	for _, file := range change.ByFile("") {
		if file.Name != "" {
			lines = append(lines, p.paint(bold, "  "+exactLine(file.Heading())))
		}
		if file.Note != "" && file.Old != nil && *file.Old == file.New {
			continue
		}
		for i, h := range hunksOf(&file.Change) {
			switch {
			case h.heading != "":
				lines = append(lines, p.paint(dim, "  "+h.heading))
			case !p.color:
				lines = append(lines, fmt.Sprintf("  @@ line %d", h.oldLine))
			case i > 0:
				lines = append(lines, p.paint(dim, "    ⋮"))
			}
			if p.color {
				lines = append(lines, p.numbered(h, cmp.Or(file.Name, path), width)...)
				continue
			}
			for line := range strings.Lines(h.text) {
				lines = append(lines, "  "+Exact(strings.TrimSuffix(line, "\n")))
			}
		}
	}
	return lines
}

// A hunk's text is lines that each start with a sign. It starts at oldLine of the file as it was, and at newLine as it will be.
type hunk struct {
	heading, text    string
	oldLine, newLine int
}

// numbered highlights a hunk. A removed line has its old number, and any other its new one.
func (p *pane) numbered(h hunk, path string, width int) []string {
	digits := max(len(strconv.Itoa(max(h.oldLine, h.newLine)+strings.Count(h.text, "\n"))), 3)
	rows := markdown.Diff(path, h.text, width-digits-len("   "))
	for i, row := range rows {
		number := ""
		switch sign, _ := utf8.DecodeRuneInString(ansi.Strip(row) + " "); sign {
		case '-':
			number = strconv.Itoa(h.oldLine)
			h.oldLine++
		case '+':
			number = strconv.Itoa(h.newLine)
			h.newLine++
		case ' ':
			number = strconv.Itoa(h.newLine)
			h.oldLine++
			h.newLine++
		}
		rows[i] = p.paint(dim, fmt.Sprintf("  %*s ", digits, number)) + row
	}
	return rows
}

func hunksOf(change *tools.Change) (hunks []hunk) {
	before, after := "", change.New
	if change.Old != nil {
		before = *change.Old
	}
	if isCRLF(before) && isCRLF(after) {
		before, after = strings.ReplaceAll(before, "\r\n", "\n"), strings.ReplaceAll(after, "\r\n", "\n")
	}
	if change.Old == nil {
		return []hunk{{"new file", signed("+", after), 1, 1}}
	}
	unified, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), udiff.DefaultContextLines)
	switch {
	case err != nil:
		return []hunk{{"the whole text", signed("-", before) + signed("+", after), 1, 1}}
	case len(unified.Hunks) == 0:
		return []hunk{{heading: "no change"}}
	}
	signs := map[udiff.OpKind]string{udiff.Insert: "+", udiff.Delete: "-", udiff.Equal: " "}
	grown := 0
	for _, h := range unified.Hunks {
		first := h.FromLine + max(change.Line, 1) - 1
		next := hunk{oldLine: first, newLine: first + grown}
		var text strings.Builder
		for _, line := range h.Lines {
			text.WriteString(signed(signs[line.Kind], line.Content))
			switch line.Kind {
			case udiff.Insert:
				grown++
			case udiff.Delete:
				grown--
			case udiff.Equal:
			}
		}
		next.text = text.String()
		hunks = append(hunks, next)
	}
	return hunks
}

func signed(sign, text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(sign + strings.TrimSuffix(line, "\n") + "\n")
	}
	return b.String()
}

func isCRLF(text string) bool { return strings.Count(text, "\r\n") == strings.Count(text, "\n") }
