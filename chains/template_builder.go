package chains

import (
	"strings"

	"github.com/catena/catena/chains/internal/shellline"
)

// A textBuilder builds a template's text, or a function's, within the limits.
// It keeps its first error and writes nothing after that.
type textBuilder struct {
	renderer *renderer
	err      error

	// Long texts are not copied until the end, so that too much of them is refused at no cost.
	parts  []string
	last   strings.Builder
	length int

	// These serve a command line.
	words  []shellline.Word // where the values are
	marked bool             // some part was quoted or raw
}

func (r *renderer) newText() *textBuilder { return &textBuilder{renderer: r} }

func (b *textBuilder) size() int { return b.length + len(b.words)*wordBytes }

// write adds text of the author's.
func (b *textBuilder) write(text string) {
	if b.err == nil && b.size()+len(text) > MaxValueBytes {
		b.err = errTemplateBytes
	}
	if b.err == nil {
		b.err = b.renderer.reserve(len(text))
	}
	if b.err == nil {
		b.add(text)
	}
}

func (b *textBuilder) add(text string) {
	const partBytes = 32 << 10
	b.length += len(text)
	if b.last.Len()+len(text) < partBytes {
		b.last.WriteString(text)
		return
	}
	b.parts = append(b.parts, b.last.String(), text)
	b.last.Reset()
}

// String gives "" after an error.
func (b *textBuilder) String() string {
	if b.err != nil {
		return ""
	}
	return strings.Join(append(b.parts, b.last.String()), "")
}

func (b *textBuilder) writeValue(value any) {
	if b.err != nil {
		return
	}
	if text, ok := value.(string); ok && b.renderer.quotedEarlier[strings.TrimSpace(text)] {
		value = alreadyQuoted(text)
	}
	start := b.length
	switch v := value.(type) {
	case unset:
	case shellText:
		b.marked = true
		for _, w := range v.words {
			w.Start, w.End = start+w.Start, start+w.End
			b.words = append(b.words, w)
		}
		b.write(v.text)
	default:
		var text string
		text, b.err = b.renderer.text(value)
		b.write(text)
		if b.renderer.source.isCommand {
			b.words = append(b.words, shellline.Word{Start: start, End: b.length})
		}
	}
	if b.err == nil {
		b.err = b.renderer.spend(1)
	}
}

// result gives a function's text, with what is known about its quoting.
func (b *textBuilder) result() (any, error) {
	if b.marked {
		return shellText{b.String(), b.words}, b.err
	}
	return b.String(), b.err
}
