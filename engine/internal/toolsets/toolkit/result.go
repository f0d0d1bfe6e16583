package toolkit

import (
	"unicode/utf8"

	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/tools"
)

// JSON returns a value as a compact JSON result, without HTML escaping.
func JSON(value any) (tools.Result, error) {
	text, err := plainjson.Marshal(value)
	return tools.Result{Text: string(text), Format: tools.JSON}, err
}

// Head returns at most the first n bytes of text, ending between characters.
func Head(text string, n int) string {
	if n >= len(text) {
		return text
	}
	n = max(n, 0)
	for i := 1; i < utf8.UTFMax && n > 0 && !utf8.RuneStart(text[n]); i++ {
		n--
	}
	return text[:n]
}

// Tail returns at most the last n bytes of text, starting between characters.
func Tail(text string, n int) string {
	if n >= len(text) {
		return text
	}
	text = text[len(text)-max(n, 0):]
	for i := 1; i < utf8.UTFMax && text != "" && !utf8.RuneStart(text[0]); i++ {
		text = text[1:]
	}
	return text
}
