package chat

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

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
		for _, h := range hunksOf(&file.Change) {
			lines = append(lines, p.paint(dim, "  "+h.heading))
			if p.color {
				lines = append(lines, prefixed("  ", markdown.Diff(cmp.Or(file.Name, path), h.text, width-2))...)
				continue
			}
			for line := range strings.Lines(h.text) {
				lines = append(lines, "  "+Exact(strings.TrimSuffix(line, "\n")))
			}
		}
	}
	return lines
}

// A hunk's text is lines that each start with a sign.
type hunk struct{ heading, text string }

func hunksOf(change *tools.Change) (hunks []hunk) {
	before, after := "", change.New
	if change.Old != nil {
		before = *change.Old
	}
	if isCRLF(before) && isCRLF(after) {
		before, after = strings.ReplaceAll(before, "\r\n", "\n"), strings.ReplaceAll(after, "\r\n", "\n")
	}
	if change.Old == nil {
		return []hunk{{"new file", signed("+", after)}}
	}
	unified, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), udiff.DefaultContextLines)
	switch {
	case err != nil:
		return []hunk{{"the whole text", signed("-", before) + signed("+", after)}}
	case len(unified.Hunks) == 0:
		return []hunk{{heading: "no change"}}
	}
	signs := map[udiff.OpKind]string{udiff.Insert: "+", udiff.Delete: "-", udiff.Equal: " "}
	for _, h := range unified.Hunks {
		var text strings.Builder
		for _, line := range h.Lines {
			text.WriteString(signed(signs[line.Kind], line.Content))
		}
		hunks = append(hunks, hunk{fmt.Sprintf("@@ line %d", h.FromLine+max(change.Line, 1)-1), text.String()})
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
