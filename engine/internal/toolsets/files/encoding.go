package files

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// Only UTF-8, and UTF-16 with a byte order mark, can be told from a file's
// bytes. Any other encoding is "legacy" and is never guessed: all that is assumed
// of it is that it writes ASCII as ASCII.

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

// legacy reports text in an encoding that nothing declares, such as Latin-1 or Shift-JIS.
func (c content) legacy() bool { return wideEncoding(c.raw) == nil && !utf8.ValidString(c.raw) }

// opened returns the content in the form that is changed: UTF-16 as UTF-8 with
// its mark, and any other as it is. [content.closed] is the way back.
func (r *request) opened(file content) (content, error) {
	open := file
	if wide := wideEncoding(file.raw); wide != nil {
		open.raw, _ = wide.NewDecoder().String(file.raw) // bad bytes are replaced, which the way back shows
		if file.closed(open.raw) != file.raw {
			return content{}, fmt.Errorf("%s is damaged UTF-16, and saving it would lose bytes; change it with a command", r.name)
		}
	}
	// After ISO 2022's shift to two-byte characters, bytes that look like ASCII are not.
	if hasNUL(open.raw) || strings.Contains(open.raw, "\x1b$") {
		return content{}, fmt.Errorf("%s is binary, or in an encoding that cannot be kept; change it with a command", r.name)
	}
	return open, nil
}

// closed returns opened text in the content's own encoding.
func (c content) closed(text string) string {
	if wide := wideEncoding(c.raw); wide != nil {
		text, _ = wide.NewEncoder().String(text) // UTF-16 has every character
	}
	return text
}

// inFormOf returns the bytes of a new text for a file, with the file's encoding, mark and line endings.
func (r *request) inFormOf(file content, text string) (string, error) {
	open, err := r.opened(file)
	switch {
	case err != nil:
		return "", err
	case file.legacy() && r.fromModel:
		return "", fmt.Errorf("%s is not UTF-8, so you were given replacement characters for some of its text, "+
			"and write_file would lose that; use edit_file on the ASCII parts", r.name)
	case file.legacy() && !isASCII(text):
		return "", fmt.Errorf("%s is not UTF-8 and its encoding is not known, so only ASCII text can be written to it; "+
			"convert it with iconv, or remove it first", r.name)
	case open.raw == "":
		return text, nil
	case r.fromTask && choosesEndings(open.raw, text):
		return file.closed(open.withMark(text)), nil
	case r.fromTask:
		return file.closed(open.withMark(open.withEndings(text))), nil
	case toLF(text) == toLF(strings.TrimPrefix(open.raw, bom)):
		return file.raw, nil // its endings may be mixed
	}
	return file.closed(open.restyle(text)), nil
}

// choosesEndings reports whether a task means the line endings in its text.
// Unlike a model it reads a file's own, so it does if it writes a CRLF, or
// changes nothing but the endings.
func choosesEndings(old, text string) bool {
	return strings.Contains(text, "\r\n") || strings.TrimPrefix(text, bom) == toLF(strings.TrimPrefix(old, bom))
}

// withMark gives text the content's byte order mark, if there is one.
func (c content) withMark(text string) string {
	if strings.HasPrefix(c.raw, bom) {
		return bom + strings.TrimPrefix(text, bom)
	}
	return text
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}
