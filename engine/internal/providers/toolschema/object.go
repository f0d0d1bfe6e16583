package toolschema

import (
	"bytes"
	"encoding/json"
	"slices"
)

// An object is a JSON object that keeps its order, since a model writes
// properties in the order that the schema has them.
type object []member

type member struct {
	key   string
	value json.RawMessage
}

// parse reads an object. Any other value gives an empty one and false.
func parse(raw json.RawMessage) (object, bool) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return nil, false
	}
	var o object
	seen := map[string]bool{}
	for decoder.More() {
		token, err := decoder.Token()
		key, _ := token.(string)
		var value json.RawMessage
		if err != nil || decoder.Decode(&value) != nil {
			return nil, false
		}
		if !seen[key] {
			seen[key] = true
			o = append(o, member{key, value})
		}
	}
	return o, true
}

func (o object) index(key string) int {
	return slices.IndexFunc(o, func(m member) bool { return m.key == key })
}

func (o object) get(key string) json.RawMessage {
	if i := o.index(key); i >= 0 {
		return o[i].value
	}
	return nil
}

func (o *object) set(key string, value json.RawMessage) {
	if i := o.index(key); i >= 0 {
		(*o)[i].value = value
	} else {
		*o = append(*o, member{key, value})
	}
}

// take removes a member and returns its value.
func (o *object) take(key string) json.RawMessage {
	value := o.get(key)
	*o = slices.DeleteFunc(*o, func(m member) bool { return m.key == key })
	return value
}

// fill adds the members of other that o lacks.
func (o *object) fill(other object) {
	has := make(map[string]bool, len(*o))
	for _, m := range *o {
		has[m.key] = true
	}
	for _, m := range other {
		if !has[m.key] {
			*o = append(*o, m)
		}
	}
}

func (o object) encode() json.RawMessage {
	out := []byte{'{'}
	for i, m := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, encode(m.key)...), ':'), m.value...)
	}
	return append(out, '}')
}

func encode(v any) json.RawMessage {
	data, _ := json.Marshal(v) // only strings and parts of valid JSON come here
	return data
}

// as decodes a keyword's value. One of the wrong kind counts as absent.
func as[T any](raw json.RawMessage) T {
	var value, none T
	if raw == nil || json.Unmarshal(raw, &value) != nil {
		return none
	}
	return value
}

func list(raw json.RawMessage) []json.RawMessage { return as[[]json.RawMessage](raw) }
