package toolkit

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// screenLineBytes bounds what a [Screen] holds back. No progress bar is longer.
const screenLineBytes = 16 << 10

// A Screen passes a command's output on as a person would be left seeing it:
// without colours and other escape sequences, and with only the last state of
// a line that was drawn again and again.
type Screen struct {
	out      io.Writer
	line     []byte
	state    escapeState
	returned bool // the cursor is back at the start of the line
	redraws  int
}

type escapeState int

const (
	inText    escapeState = iota
	inEscape              // after ESC
	inControl             // after ESC [
	inString              // after ESC ], as in a title or a link
)

// NewScreen returns a screen that writes to out, which must not fail.
func NewScreen(out io.Writer) *Screen { return &Screen{out: out} }

// AsSeen returns what a [Screen] makes of a whole text.
func AsSeen(text string) string {
	var seen strings.Builder
	screen := NewScreen(&seen)
	_, _ = screen.Write([]byte(text))
	screen.Finish()
	return seen.String()
}

func (s *Screen) Write(p []byte) (int, error) {
	for _, b := range p {
		switch {
		case b == '\x1b':
			s.state = inEscape
		case b == '\n': // it ends a broken sequence too, which would swallow the rest
			if s.returned {
				s.line = append(s.line, '\r')
			}
			s.line = append(s.line, b)
			s.flush()
			s.state, s.returned = inText, false
		case s.state != inText:
			s.skip(b)
		case b == '\r':
			s.returned = true
		case b == '\b':
			_, size := utf8.DecodeLastRune(s.line)
			s.line = s.line[:len(s.line)-size]
		default:
			s.draw(b)
		}
	}
	return len(p), nil
}

// skip takes one byte of an escape sequence.
func (s *Screen) skip(b byte) {
	switch {
	case s.state == inEscape && b == '[':
		s.state = inControl
	case s.state == inEscape && b == ']':
		s.state = inString
	case s.state == inControl && b == 'G': // to a column, which bars use as a return
		s.state, s.returned = inText, true
	case s.state == inEscape && b >= '0', s.state == inControl && b >= '@', s.state == inString && b == '\a':
		s.state = inText
	}
}

func (s *Screen) draw(b byte) {
	if s.returned && len(s.line) > 0 {
		s.line = s.line[:0]
		s.redraws++
	}
	s.returned = false
	s.line = append(s.line, b)
	if len(s.line) >= screenLineBytes {
		s.flush()
	}
}

func (s *Screen) flush() {
	_, _ = s.out.Write(s.line)
	s.line = s.line[:0]
}

// Finish writes the last line. It says what was left out, since that may have
// been no progress bar, but a file whose lines end in a carriage return.
func (s *Screen) Finish() {
	s.flush()
	if s.redraws > 0 {
		_, _ = fmt.Fprintf(s.out, "\n[Overwritten lines left out: %d. cat -v shows them.]", s.redraws)
	}
}
