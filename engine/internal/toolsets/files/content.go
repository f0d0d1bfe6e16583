package files

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const bom = "\uFEFF"

// A content is a file's bytes, or its absence.
type content struct {
	raw    string
	exists bool
}

// wideEncoding returns the UTF-16 that a file's byte order mark declares, or nil. It takes the mark as a character like any other.
func wideEncoding(raw string) encoding.Encoding {
	switch {
	case strings.HasPrefix(raw, "\xff\xfe\x00\x00"): // UTF-32
	case strings.HasPrefix(raw, "\xff\xfe"):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case strings.HasPrefix(raw, "\xfe\xff"):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// text returns the content as UTF-8 with no byte order mark.
func (c content) text() string {
	text, _, _ := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), c.raw) // bad bytes are replaced, not reported
	return text
}

// legacy reports text in an encoding that nothing declares, such as Latin-1 or Shift-JIS.
func (c content) legacy() bool { return wideEncoding(c.raw) == nil && !utf8.ValidString(c.raw) }

// plain reports whether the content can pass through an editor unharmed.
func (c content) plain() bool { return utf8.ValidString(c.raw) && !hasNUL(c.raw) }

// digest identifies the content apart from its byte order mark and line
// endings, which an editor may hide. A missing file has none.
func (c content) digest() string {
	if !c.exists {
		return ""
	}
	sum := sha256.Sum256([]byte(toLF(strings.TrimPrefix(c.raw, bom))))
	return hex.EncodeToString(sum[:16])
}

// Digest identifies the version of a file that holds text, as a read of it would.
func Digest(text string) string { return content{raw: text, exists: true}.digest() }

// restyle gives text the content's byte order mark and line endings.
func (c content) restyle(text string) string {
	text = c.withEndings(strings.TrimPrefix(text, bom))
	if strings.HasPrefix(c.raw, bom) {
		return bom + text
	}
	return text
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
