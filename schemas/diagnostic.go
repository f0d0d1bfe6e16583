package schemas

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A Pos is a place in a file. Lines and columns count from 1, columns in characters.
type Pos struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Col  int    `json:"col"`
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Col)
}

// Severity tells whether a [Diagnostic] stops a file from being used.
type Severity string

// An error stops a file from being used; a warning never does.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// A Diagnostic is one finding in a file: where, what, and what to try.
type Diagnostic struct {
	Pos
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Hint     string   `json:"hint,omitempty"`
	// Source is the line at Pos, or the part around Col of a long one, and
	// Caret counts the characters in it that come before Col.
	Source string `json:"source,omitempty"`
	Caret  int    `json:"-"`
}

// String gives the finding, the source line, a caret and the hint. What the
// file holds cannot act on a terminal.
func (d Diagnostic) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s: %s", printable(d.Pos.String()), d.Severity, printable(d.Message))
	b.WriteString(d.Excerpt())
	if d.Hint != "" {
		b.WriteString("\nhint: " + printable(d.Hint))
	}
	return b.String()
}

// Excerpt gives the source line and a caret, each after a line break, or "" if there is no source.
func (d Diagnostic) Excerpt() string {
	if d.Source == "" {
		return ""
	}
	return fmt.Sprintf("\n%5d | %s\n      | %*s^", d.Line, printable(d.Source), d.Caret, "")
}

// printable swaps character for character, so that a caret stays in line.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Diagnostics are the findings of one pass over a file.
type Diagnostics []Diagnostic

// Err returns the errors among the findings, as Diagnostics, or nil if there are none.
func (ds Diagnostics) Err() error {
	var errs Diagnostics
	for _, d := range ds {
		if d.Severity == Error {
			errs = append(errs, d)
		}
	}
	if errs == nil {
		return nil
	}
	return errs
}

// Error gives the first hundred findings, and counts the rest.
func (ds Diagnostics) Error() string {
	const most = 100
	var lines []string
	for _, d := range ds[:min(len(ds), most)] {
		lines = append(lines, d.String())
	}
	if len(ds) > most {
		lines = append(lines, fmt.Sprintf("… and %d more", len(ds)-most))
	}
	return strings.Join(lines, "\n")
}

// Sort puts the findings in file order.
func (ds Diagnostics) Sort() {
	slices.SortStableFunc(ds, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Col, b.Col))
	})
}
