package chains

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// characterFunction gives a function that Sprig has work on bytes, in a form that works on characters, or nil.
func characterFunction(name string) any {
	switch name {
	case "abbrev":
		return func(width int, text string) string { return abbreviate(0, width, text) }
	case "abbrevboth":
		return abbreviate
	case "wrap":
		return func(width int, text string) string { return wrap(text, width, "\n", false) }
	case "wrapWith":
		return func(width int, lineEnd, text string) string { return wrap(text, width, cmp.Or(lineEnd, "\n"), true) }
	case "nospace":
		return withoutSpaces
	case "initials":
		return initials
	}
	return nil
}

// abbreviate keeps a width of text from about an offset, with dots for the rest.
// As in Sprig, a width with no room for the dots leaves the text whole.
func abbreviate(offset, width int, text string) string {
	const dots = "..."
	length := utf8.RuneCountInString(text)
	if length <= width || width <= len(dots) || offset > 0 && width <= 2*len(dots) {
		return text
	}
	room := width - len(dots)
	switch offset = min(offset, length-room); {
	case offset <= len(dots)+1:
		return text[:byteOffset(text, room)] + dots
	case offset+room < length:
		return dots + abbreviate(0, room, text[byteOffset(text, offset):])
	}
	return dots + text[byteOffset(text, offset):]
}

// wrap ends each line at the last space within a width.
func wrap(text string, width int, lineEnd string, splitsWords bool) string {
	var b strings.Builder
	width = max(width, 1)
	for left := utf8.RuneCountInString(text); left > width; {
		if text[0] == ' ' {
			text, left = text[1:], left-1
			continue
		}
		end := byteOffset(text, width)
		space := strings.LastIndexByte(text[:end+1], ' ')
		if space < 0 && splitsWords {
			b.WriteString(text[:end] + lineEnd)
			text, left = text[end:], left-width
			continue
		}
		if space < 0 {
			space = strings.IndexByte(text, ' ')
		}
		if space < 0 {
			break
		}
		b.WriteString(text[:space] + lineEnd)
		text, left = text[space+1:], left-utf8.RuneCountInString(text[:space+1])
	}
	return b.String() + text
}

func initials(text string) string {
	var b strings.Builder
	for word := range strings.FieldsSeq(text) {
		b.WriteString(word[:byteOffset(word, 1)])
	}
	return b.String()
}

func withoutSpaces(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsSpace(c) {
			return -1
		}
		return c
	}, text)
}

var errNotText = errors.New("it gave bytes that are not UTF-8 text")

// spoilsText reports whether a function has made bytes that are no text out of arguments that were.
func spoilsText(result any, args []any) bool {
	return isBrokenText(result) && !slices.ContainsFunc(args, isBrokenText)
}

func isBrokenText(value any) bool {
	text, _ := value.(string)
	return !utf8.ValidString(text)
}
