// Package quickjson gives the results of encoding/json in a fraction of its
// time, for what is done once a token or once a message of a long history.
package quickjson

import (
	"bytes"
	"encoding/json"

	quick "github.com/segmentio/encoding/json"
)

// maxBrackets keeps deep nesting from the quick decoder, which has no limit of
// its own and would overflow the stack.
const maxBrackets = 1000

// Unmarshal is [json.Unmarshal] into a zero value.
func Unmarshal[T any](data []byte, into *T) error {
	var zero T
	shallow := len(data) < maxBrackets || bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) < maxBrackets
	if *into = zero; shallow && quick.Unmarshal(data, into) == nil {
		return nil
	}
	*into = zero
	return json.Unmarshal(data, into) // its errors say more
}

// Marshal is [json.Marshal] for a value of about size bytes. The value's types
// must not use omitzero, and its raw messages must be valid.
func Marshal(value any, size int) ([]byte, error) {
	return quick.Append(make([]byte, 0, size), value, quick.SortMapKeys|quick.TrustRawMessage)
}
