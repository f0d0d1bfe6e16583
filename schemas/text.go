package schemas

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// ReadText is [DecodeText] that refuses what is not text, and so never makes a U+FFFD.
func ReadText(data []byte) (string, error) {
	text, err := DecodeText(data)
	if err != nil {
		return "", err
	}
	if at := firstNonText(text); at >= 0 {
		line := 1 + bytes.Count(text[:at], []byte("\n"))
		if bytes.IndexByte(text, 0) >= 0 {
			return "", fmt.Errorf("line %d is not UTF-8 text: there are NUL bytes, as in a binary file or in UTF-16 with no byte order mark; convert it to text in UTF-8", line)
		}
		return "", fmt.Errorf("line %d is not UTF-8 text: save the file as UTF-8", line)
	}
	// UTF-16 is decoded with U+FFFD in place of half a character.
	replacement := []byte(string(utf8.RuneError))
	if !utf8.Valid(data) && bytes.Contains(text, replacement) && !bytes.Contains(data, []byte{0xFD, 0xFF}) && !bytes.Contains(data, []byte{0xFF, 0xFD}) {
		return "", errors.New("it is UTF-16 with half of a character in it: save the file as UTF-8")
	}
	return string(text), nil
}

// AsTyped gives a file's text as its author sees it: with \n between the lines, and without the
// break that an editor puts after the last, which would else become part of a token or a command.
func AsTyped(text string) string {
	return strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
}
