package markdown

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxLine is the length at which a line is broken, so that the tail stays short.
const maxLine = 8 << 10

// Render gives the rows of a whole text.
func Render(text string, width int) []string {
	s := NewStream(width)
	return append(s.Write(text), s.Flush()...)
}

// A Stream lays out a text as it arrives. Its rows fit the width, have no line end,
// and hold no codes but those of their styles, which end with the row.
//
// It keeps only the lines whose look may still change. When the earlier of them are
// settled it gives their rows, and puts in their place a few lines that open the same
// quotes, items and block again (see [cut]). All of this is decided at the ends of
// lines, from the text alone, so how the text is cut into pieces makes no difference.
type Stream struct {
	width int
	// source is whole lines: reopened bytes of the stream's own, then the model's.
	source   []byte
	reopened int
	// line is the unfinished one.
	line        []byte
	afterReturn bool
	// due is the size at which source is next parsed. It grows by a ratio, which keeps the total linear.
	due    int
	colors highlighter
}

// NewStream starts a text, for a terminal of width columns.
func NewStream(width int) *Stream { return &Stream{width: width} }

// Resize sets the width of the rows still to come.
func (s *Stream) Resize(width int) { s.width = width }

// Write takes the next piece of the text, and gives the rows that it finished.
func (s *Stream) Write(text string) (rows []string) {
	for _, b := range []byte(text) {
		switch {
		case b == '\n' && s.afterReturn:
		case b == '\n' || b == '\r':
			rows = append(rows, s.endLine(len(s.line))...)
		case len(s.line) < maxLine:
			s.line = append(s.line, b)
		default:
			s.line = append(s.line, b)
			rows = append(rows, s.breakLine()...)
		}
		s.afterReturn = b == '\r'
	}
	return rows
}

// breakLine ends a line that is too long. Its rest gets the same margin, to stay in the same block.
func (s *Stream) breakLine() []string {
	const maxMargin = 100
	start := s.line[:maxMargin]
	margin := slices.Clone(start[:len(start)-len(bytes.TrimLeft(start, "> \t"))])
	rows := s.endLine(breakBefore(string(s.line), maxLine))
	s.line = append(margin, s.line...)
	return rows
}

func (s *Stream) endLine(end int) []string {
	s.source = append(append(s.source, s.line[:end]...), '\n')
	s.line = s.line[:copy(s.line, s.line[end:])]
	if len(s.source) < s.due {
		return nil
	}
	var rows []string
	d := parse(s.source)
	if c := d.findCut(s.reopened, &s.colors); c.offset > s.reopened {
		rows = s.layOut(d, c.offset)
		reopening := d.reopening(c)
		s.source, s.reopened = append(reopening, s.source[c.offset:]...), len(reopening)
	}
	s.due = len(s.source) + len(s.source)/4
	return rows
}

// Tail gives the unfinished rows as they look so far. It lays out a few screens at most.
func (s *Stream) Tail() []string {
	line := s.line
	for range utf8.UTFMax - 1 { // the rest of a character is still to come
		if r, size := utf8.DecodeLastRune(line); r == utf8.RuneError && size == 1 {
			line = line[:len(line)-1]
		}
	}
	if strings.Trim(string(line), " \t-=*_`~#") == "" { // markers alone would flash as something else
		line = nil
	}
	return s.rest(line)
}

// Flush ends the text, and gives its last rows. The stream can then take another.
func (s *Stream) Flush() []string {
	rows := s.rest(s.line)
	*s = Stream{width: s.width}
	return rows
}

func (s *Stream) rest(line []byte) []string {
	source := slices.Concat(s.source, line)
	if len(line) > 0 {
		source = append(source, '\n')
	}
	return s.layOut(parse(source), len(source))
}

func (s *Stream) layOut(d document, to int) []string {
	l := layout{document: d, from: s.reopened, to: to, colors: &s.colors, room: max(s.width, minWidth)}
	l.children(d.root)
	return l.rows
}
