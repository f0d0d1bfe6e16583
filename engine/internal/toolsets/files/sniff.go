package files

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

var errUnmarked = errors.New("it is UTF-32, or UTF-16 with no byte order mark; save it as UTF-8")

// whyNotSearched judges the start of a file that is not marked as UTF-16. A NUL
// alone does not make it binary, or a search would pass over text in silence.
func whyNotSearched(head []byte) error {
	nuls := bytes.Count(head, []byte{0})
	switch {
	case nuls == 0:
		return nil
	case isWideText(head):
		return errUnmarked
	case nuls == len(head), slices.ContainsFunc(head, isBinaryByte), isTar(head):
		return errBinary
	}
	return nil
}

// isBinaryByte holds for the control characters that no text or log has.
func isBinaryByte(b byte) bool {
	return b != 0 && b < ' ' && strings.IndexByte("\a\b\t\n\v\f\r\x1a\x1b", b) < 0
}

// isTar knows the one common archive that is all text and NULs. The files in it are not judged by the policy.
func isTar(head []byte) bool {
	const magicAt = 257
	return len(head) > magicAt && bytes.HasPrefix(head[magicAt:], []byte("ustar"))
}

func isWideText(head []byte) bool {
	return len(head)%2 == 0 && slices.ContainsFunc([]encoding.Encoding{
		xunicode.UTF16(xunicode.LittleEndian, xunicode.IgnoreBOM), xunicode.UTF16(xunicode.BigEndian, xunicode.IgnoreBOM),
		utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
	}, func(wide encoding.Encoding) bool {
		decoded, _ := wide.NewDecoder().Bytes(head)                               // bad bytes are replaced
		return readsAsText([]rune(strings.TrimSuffix(string(decoded), "\uFFFD"))) // the sample may end in half a character
	})
}

// readsAsText wants some ASCII, since any two letters of plain text are also a Chinese character.
func readsAsText(text []rune) bool {
	ascii := 0
	for _, r := range text {
		if r == unicode.ReplacementChar || unicode.IsControl(r) && !unicode.IsSpace(r) {
			return false
		}
		if r <= unicode.MaxASCII {
			ascii++
		}
	}
	return ascii > 1 && (2*ascii > len(text) || slices.Contains(text, '\n'))
}
