package schemas

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

const useDoubleQuotes = `JSON puts keys and text in straight double quotes, as in {"key": "text"}`

// syntaxError rewords an error of hujson, which gives its place only as text.
func (s *source) syntaxError(err error) Diagnostic {
	var line, col int
	if _, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &col); scanErr != nil {
		return s.errorf(0, "", "%v", err)
	}
	cause := errors.Unwrap(err).Error()
	if errors.Is(err, io.ErrUnexpectedEOF) && !strings.HasPrefix(cause, "parsing comment") {
		return s.earlyEnd(strings.HasPrefix(cause, "parsing string"))
	}
	at := s.offset(line, col)
	found := s.tokenAt(at)
	switch {
	case strings.HasPrefix(cause, "parsing comment"):
		return s.errorf(at, "end it with */", "this comment is never closed")
	case strings.HasPrefix(cause, `invalid literal: "`):
		return s.badString(at)
	case strings.HasPrefix(cause, "invalid literal"):
		return s.errorf(at, "put text in double quotes; the only bare values are true, false, null and numbers such as 0.5", "unexpected %s", found)
	case strings.HasSuffix(cause, "',' or '}')"):
		return s.errorf(at, s.separatorHint(at), `expected "," or "}", found %s`, found)
	case strings.HasSuffix(cause, "',' or ']')"):
		return s.errorf(at, s.separatorHint(at), `expected "," or "]", found %s`, found)
	case strings.HasSuffix(cause, "after object name"):
		return s.errorf(at, "", `expected ":" after the key, found %s`, found)
	case strings.HasSuffix(cause, "start of object name"):
		return s.errorf(at, useDoubleQuotes, "expected a key, found %s", found)
	case strings.HasSuffix(cause, "after top-level value"):
		return s.errorf(at, "a file holds one value; look for a bracket that closes too early", "unexpected %s after the end of the value", found)
	}
	return s.errorf(at, strayHint(s.text[at:]), "unexpected %s", found)
}

func (s *source) earlyEnd(inString bool) Diagnostic {
	end := len(bytes.TrimRightFunc(s.text, unicode.IsSpace))
	switch {
	case end == 0:
		return s.errorf(0, "it should hold a JSON object", "the file is empty")
	case inString:
		return s.errorf(end, `a closing " is missing`, "the file ends inside a string")
	}
	return s.errorf(end, `a value, or a closing "}" or "]", is missing`, "the file ends too early")
}

// badString finds the fault in the string that opens at start.
func (s *source) badString(start int) Diagnostic {
	for at := start + 1; at < len(s.text) && s.text[at] != '"'; at++ {
		switch c := s.text[at]; {
		case c == '\n' || c == '\r':
			return s.errorf(start, `close it with ", or write a line break as \n`, "this string does not end on its line")
		case c < ' ':
			return s.errorf(at, fmt.Sprintf(`write it as \u%04x`, c), "a string cannot hold the control character %q", c)
		case c == '\\':
			if !startsWithEscape(s.text[at+1:]) {
				return s.errorf(at, `write a backslash as \\`, "this backslash starts no escape that JSON has")
			}
			at++
		}
	}
	return s.errorf(start, "", "this string is not valid JSON")
}

func startsWithEscape(text []byte) bool {
	if len(text) > 4 && text[0] == 'u' {
		return len(bytes.TrimLeft(text[1:5], "0123456789abcdefABCDEF")) == 0
	}
	return len(text) > 0 && strings.IndexByte(`"\/bfnrt`, text[0]) >= 0
}

// tokenAt names the word or character at an offset.
func (s *source) tokenAt(offset int) string {
	rest := s.text[offset:]
	end := bytes.IndexFunc(rest, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.+-", r)
	})
	switch {
	case end < 0:
		end = len(rest)
	case rest[0] == '"':
		return "a string"
	case end == 0:
		_, end = utf8.DecodeRune(rest)
	}
	return quote(string(rest[:end]))
}

func (s *source) separatorHint(offset int) string {
	r, _ := utf8.DecodeRune(s.text[offset:])
	switch {
	case r == '}' || r == ']':
		return "this bracket does not match the one that is open"
	case unicode.IsLetter(r) && s.text[offset-1] == '"':
		return `write a quote inside a string as \"`
	case r == '#' || unicode.IsSpace(r):
		return strayHint(s.text[offset:])
	}
	return "a comma may be missing before this"
}

func strayHint(rest []byte) string {
	switch r, _ := utf8.DecodeRune(rest); {
	case strings.ContainsRune("'`“”„‘’", r):
		return useDoubleQuotes
	case r == '#':
		return "start a comment with //"
	case r == ',':
		return "remove the comma, or put a value before it"
	case r == '}' || r == ']':
		return "a value is missing, or this bracket does not match the one that is open"
	case unicode.IsSpace(r) || !unicode.IsGraphic(r):
		return "replace this invisible character with a plain space"
	}
	return ""
}
