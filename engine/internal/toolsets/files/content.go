package files

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const bom = "\uFEFF"

// A content is a file's bytes, or its absence.
type content struct {
	raw    string
	exists bool
}

// text returns the content as UTF-8 with no byte order mark.
func (c content) text() string {
	text, _, _ := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), c.raw) // bad bytes are replaced, not reported
	return text
}

// plain reports whether the content can pass through an editor unharmed.
func (c content) plain() bool { return utf8.ValidString(c.raw) && !hasNUL(c.raw) }

// digest identifies the content apart from its byte order mark and line
// endings, which an editor may hide. A missing file has none.
func (c content) digest() string {
	if !c.exists {
		return ""
	}
	var text strings.Builder
	text.Grow(len(c.raw))
	for line := range strings.Lines(strings.TrimPrefix(c.raw, bom)) {
		// Every CR before the LF goes, or what an editor leaves of CR CR LF would pass for unsaved text.
		if body, ends := strings.CutSuffix(line, "\r\n"); ends {
			line = strings.TrimRight(body, "\r") + "\n"
		}
		text.WriteString(line)
	}
	sum := sha256.Sum256([]byte(text.String()))
	return hex.EncodeToString(sum[:16])
}

// Digest identifies the version of a file that holds text, as a read of it would.
func Digest(text string) string { return content{raw: text, exists: true}.digest() }

// restyle gives text the content's byte order mark and line endings.
func (c content) restyle(text string) string {
	return c.withMark(c.withEndings(strings.TrimPrefix(text, bom)))
}

// withEndings gives text the line ending that most of the content's lines have.
func (c content) withEndings(text string) string {
	text = toLF(text)
	if 2*strings.Count(c.raw, "\r\n") > strings.Count(c.raw, "\n") {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func hasNUL(text string) bool { return strings.IndexByte(text, 0) >= 0 }

func countLines(text string) int {
	n := strings.Count(text, "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		n++
	}
	return n
}

// skipLines returns the offset just past the first n lines.
func skipLines(text string, n int) int {
	offset := 0
	for ; n > 0; n-- {
		i := strings.IndexByte(text[offset:], '\n')
		if i < 0 {
			return len(text)
		}
		offset += i + 1
	}
	return offset
}
