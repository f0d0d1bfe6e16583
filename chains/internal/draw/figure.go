// Package draw turns a figure of nodes and arrows into Mermaid, DOT or SVG, in which
// every label stays text. It knows nothing of chains: package chains makes the figure.
package draw

import (
	"strconv"
	"strings"
	"unicode"
)

// A Figure is a body as every format draws it. Its texts, descriptions aside, come from [Label].
type Figure struct {
	ID, Caption string
	Nodes       []*Node
	Arrows      []*Arrow
}

// A Node is a task, or the end.
type Node struct {
	ID            string // made up, so that no format has to quote it
	Title, Detail string
	Description   string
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
