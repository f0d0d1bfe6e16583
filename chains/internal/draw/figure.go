// Package draw turns a figure of nodes and arrows into Mermaid, DOT or SVG, in which
// every label stays text. It knows nothing of chains: package chains makes the figure.
package draw

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Figure is a body as every format draws it. Its texts, descriptions aside, come from [Label].
type Figure struct {
	ID, Caption string
	Description string // of the whole chain
	Nodes       []*Node
	Arrows      []*Arrow
}

// A Node is a task, or the end.
type Node struct {
	ID            string // made up, so that no format has to quote it
	Title, Detail string
	Description   string
	Kind          Kind
	IsEnd         bool
	Bodies        []*Figure
	// Visits counts how often a run came here, and Failed how often it failed here.
	Visits, Failed int
}

// An Arrow stands for all branches between two nodes, which it names by index.
type Arrow struct {
	From, To   int
	Conditions []string
	OnFailure  bool
	Taken      int
}

const maxLabel = 56

// Label makes one short line of any text.
func Label(text string) string { return visibleLine(text, maxLabel) }

// Summary makes one short line of a description.
func Summary(description string) string {
	return strings.Join(wrap(firstSentence(description), maxLabel, 1), "")
}

// summary is what a node shows of its description.
func (n *Node) summary() []string {
	const width, lines = 40, 3
	return wrap(firstSentence(n.Description), width, lines)
}

// summary is what stands under a figure's title.
func (f *Figure) summary() []string {
	const width, lines = 60, 3
	return wrap(firstSentence(f.Description), width, lines)
}

// firstSentence takes a full stop for an end only before a capital, so that "e.g. this" stays whole.
func firstSentence(text string) string {
	words := strings.Fields(text)
	for i := 1; i < len(words); i++ {
		if next, _ := utf8.DecodeRuneInString(words[i]); strings.HasSuffix(words[i-1], ".") && unicode.IsUpper(next) {
			words = words[:i]
		}
	}
	return strings.TrimSuffix(strings.Join(words, " "), ".")
}

// wrap breaks a text between words, and marks the last line if there is more.
func wrap(text string, width, most int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		word = visibleLine(word, width)
		last := len(lines) - 1
		switch {
		case last >= 0 && utf8.RuneCountInString(lines[last]+" "+word) <= width:
			lines[last] += " " + word
		case len(lines) == most:
			lines[last] += "…"
			return lines
		default:
			lines = append(lines, word)
		}
	}
	return lines
}

// visibleLine cuts text short, and spells out the characters that would hide or
// reorder it, or that XML forbids.
func visibleLine(text string, limit int) string {
	var b strings.Builder
	for _, r := range text {
		if limit--; limit < 0 {
			return b.String() + "…"
		}
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}
