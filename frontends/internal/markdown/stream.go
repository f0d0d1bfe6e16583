// Package markdown shows a model's Markdown as rows of a terminal.
package markdown

import (
	"strings"

	"github.com/catena/catena/frontends/internal/escape"
)

// Render gives the rows of a whole text.
func Render(text string, width int) []string {
	s := NewStream(width)
	return append(s.Write(text), s.Flush()...)
}

// Diff gives the rows of a unified diff of the file at path, which may be "".
func Diff(_, diff string, width int) []string { return Render(diff, width) }

// A Stream lays out a text as it arrives. Its rows have no line end, and are safe to print.
type Stream struct {
	width int
	open  strings.Builder
}

// NewStream starts a text, for a terminal of width columns.
func NewStream(width int) *Stream { return &Stream{width: width} }

// Resize sets the width of the rows still to come.
func (s *Stream) Resize(width int) { s.width = width }

// Write takes the next piece of the text, and gives the rows that it finished.
func (s *Stream) Write(text string) (rows []string) {
	for line := range strings.Lines(text) {
		line, ended := strings.CutSuffix(line, "\n")
		s.open.WriteString(strings.ReplaceAll(line, "\r", ""))
		if ended {
			rows = append(rows, escape.Text(s.open.String(), escape.Deceptive, escape.Spell))
			s.open.Reset()
		}
	}
	return rows
}

// Tail gives the unfinished rows as they look so far.
func (s *Stream) Tail() []string {
	if s.open.Len() == 0 {
		return nil
	}
	return []string{escape.Text(s.open.String(), escape.Deceptive, escape.Spell)}
}

// Flush ends the text, and gives its last rows.
func (s *Stream) Flush() []string {
	defer s.open.Reset()
	return s.Tail()
}
