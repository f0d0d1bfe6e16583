package chat

import (
	"fmt"
	"strings"

	"github.com/rivo/uniseg"
)

// A typesetter breaks styled text between words without waiting for a word's
// end: one that reaches the edge is erased and written again on the next row.
type typesetter struct {
	width int
	// flowing says that the current line may be broken.
	flowing        bool
	column, indent int
	// word is the unfinished one, which starts at the column wordStart.
	word      []glyph
	wordStart int

	out     strings.Builder
	current style
}

type glyph struct {
	style style
	r     rune
}

// take gives what has been set since the last call, and leaves the terminal unstyled.
func (t *typesetter) take() string {
	t.use(plain)
	defer t.out.Reset()
	return t.out.String()
}

func (t *typesetter) use(s style) {
	if s == t.current {
		return
	}
	if t.current != plain {
		t.out.WriteString("\x1b[0m")
	}
	if t.current = s; s != plain {
		t.out.WriteString("\x1b[" + string(s) + "m")
	}
}

func (t *typesetter) newLine() {
	t.indent = 0
	t.newRow()
}

func (t *typesetter) newRow() {
	t.use(plain)
	t.out.WriteString("\n" + strings.Repeat(" ", t.indent))
	t.column, t.wordStart, t.word = t.indent, t.indent, nil
}

// margin opens a line with text that its further rows are indented by.
func (t *typesetter) margin(text string) {
	for _, r := range text {
		t.put(plain, r)
	}
	t.indent = min(t.column, t.width/2)
}

func (t *typesetter) put(s style, r rune) {
	columns := uniseg.StringWidth(string(r))
	if r == '\t' {
		columns = 8 - t.column%8
	}
	// The last column stays free: terminals disagree on where the cursor is after it.
	if t.flowing && t.column+columns >= t.width {
		if r == ' ' {
			t.newRow()
			return
		}
		t.moveWordDown()
	}
	t.use(s)
	t.out.WriteRune(r)
	t.column += columns
	switch {
	case !t.flowing:
	case r == ' ' && t.wordStart == t.indent && t.wordIsNumber():
		t.indent, t.wordStart, t.word = min(t.column, t.width/2), t.column, nil
	case r == ' ' || r == '\t' || columns > 1: // wide scripts break anywhere
		t.wordStart, t.word = t.column, nil
	default:
		t.word = append(t.word, glyph{s, r})
	}
}

func (t *typesetter) moveWordDown() {
	word := t.word
	if t.wordStart <= t.indent { // too long for any row, as a link may be: it stays whole
		t.flowing = false
		return
	}
	if t.column > t.wordStart {
		fmt.Fprintf(&t.out, "\x1b[%dD\x1b[K", t.column-t.wordStart)
	}
	t.newRow()
	for _, g := range word {
		t.put(g.style, g.r)
	}
}

// wordIsNumber reports whether the word numbers an item of a list.
func (t *typesetter) wordIsNumber() bool {
	for i, g := range t.word {
		if g.r < '0' || g.r > '9' {
			return i > 0 && i == len(t.word)-1 && g.r == '.'
		}
	}
	return false
}
