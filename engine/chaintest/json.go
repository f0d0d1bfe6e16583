package chaintest

import (
	"bytes"
	"encoding/json"
	"strconv"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/schemas"
)

// decode reads JSON that was parsed before. It gives nil if there is none.
func decode(data json.RawMessage) any {
	value, _ := chains.DecodeStoredJSON(data)
	return value
}

// encode writes compact JSON, with "<" and "&" left readable.
func encode(value any) json.RawMessage {
	data, err := plainjson.Marshal(value)
	if err != nil { // such as the NaN that an expression can give
		return encode(chains.Text(value))
	}
	return data
}

func indented(value any) string { return schemas.IndentJSON(string(encode(value))) }

// textOf gives a string's text, and any other value as compact JSON.
func textOf(data json.RawMessage) string {
	if len(data) == 0 {
		return ""
	}
	if text, isText := decode(data).(string); isText {
		return text
	}
	return string(encode(data))
}

// excerpt quotes the start of a text.
func excerpt(text string) string {
	const maxRunes = 120
	for i := range text {
		if i >= maxRunes {
			return strconv.Quote(text[:i] + "…")
		}
	}
	return strconv.Quote(text)
}

// layOut indents compact JSON, but keeps each value that is short on one line.
func layOut(data json.RawMessage) []byte { return append(appendLaidOut(nil, data, "\n"), '\n') }

func appendLaidOut(out []byte, data json.RawMessage, newline string) []byte {
	const width = 100
	if data[0] != '{' && data[0] != '[' || len(newline) > 2*schemas.MaxIndentedDepth {
		return append(out, data...)
	}
	first, between, last := newline+"  ", ","+newline+"  ", newline
	if len(data)+len(newline) <= width {
		first, between, last = "", ", ", ""
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	_, _ = decoder.Token() // the data is what encode gave, so nothing here fails
	out = append(out, data[0])
	for before := first; decoder.More(); before = between {
		out = append(out, before...)
		if data[0] == '{' {
			key, _ := decoder.Token()
			out = append(append(out, encode(key)...), ": "...)
		}
		var item json.RawMessage
		_ = decoder.Decode(&item)
		out = appendLaidOut(out, item, newline+"  ")
	}
	return append(append(out, last...), data[len(data)-1])
}
