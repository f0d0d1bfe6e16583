package openai

import (
	"bytes"
	"reflect"
	"slices"
	"unicode/utf8"

	"github.com/catena/catena/engine/internal/quickjson"
)

// recastEvery bounds the work wasted on a server whose chunks are never alike.
const recastEvery = 16

// A mould is a chunk of nothing but text, with that text cut out. Most servers
// send a whole reply in one mould, and a chunk that fits it needs no parsing.
type mould struct {
	before, after []byte
	misses        int
}

// text returns the text of a chunk that fits.
func (m *mould) text(data []byte) (_ string, fits bool) {
	rest, starts := bytes.CutPrefix(data, m.before)
	text, ends := bytes.CutSuffix(rest, m.after)
	special := func(b byte) bool { return b == '"' || b == '\\' || b < ' ' }
	if m.before == nil || !starts || !ends || slices.ContainsFunc(text, special) || !utf8.Valid(text) {
		return "", false
	}
	return string(text), true
}

// missed now and then takes the shape of a chunk that had to be parsed, and gave text.
func (m *mould) missed(data []byte, text string) {
	// A reply's first chunk is unlike the rest, and must not wait.
	if m.misses++; m.misses%recastEvery != 2 {
		return
	}
	const key = `"content":"`
	at := bytes.Index(data, []byte(key+text+`"`))
	if at < 0 {
		return
	}
	before, after := data[:at+len(key)], data[at+len(key)+len(text):]
	// Another text in the gap must read as that text, and as nothing else.
	var got, want chunk
	want.Choices[0].Delta.Content.text = text + "?"
	if quickjson.Unmarshal(slices.Concat(before, []byte(text+"?"), after), &got) == nil && reflect.DeepEqual(got, want) {
		m.before, m.after = bytes.Clone(before), bytes.Clone(after)
	}
}
