package redact

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/catena/catena/engine/internal/plainjson"
)

// Value returns v with no secret in its texts and its JSON, however deep. It
// changes nothing: what holds a secret is copied, and the rest is shared. Fields
// that are no part of v's JSON are left as they are, and so is binary data.
func Value[T any](r *Redactor, v T) T {
	w := walker{redactor: r}
	if hidden, changed := w.walk(reflect.ValueOf(&v).Elem()); changed {
		reflect.ValueOf(&v).Elem().Set(hidden)
	}
	return v
}

// Find lists the redactor's own secrets that [Value] would hide in v, each once, by name.
func (r *Redactor) Find(v any) []Secret {
	listed := map[Secret]bool{}
	w := walker{redactor: r, found: func(s Secret) { listed[s] = true }}
	w.walk(reflect.ValueOf(&v).Elem())
	return slices.SortedFunc(maps.Keys(listed), func(a, b Secret) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Value, b.Value)) })
}

// JSON is [Redactor.Text] for JSON, which stays valid.
func (r *Redactor) JSON(text string) string {
	hidden := r.Text(text)
	if hidden == text || json.Valid([]byte(hidden)) || !json.Valid([]byte(text)) {
		return hidden
	}
	// A secret was a number, or reached over the end of a string.
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var data any
	_ = decoder.Decode(&data)                       // it is valid
	encoded, _ := plainjson.Marshal(Value(r, data)) // and so is what came of it
	return string(encoded)
}

type walker struct {
	redactor *Redactor
	found    func(Secret) // may be nil
	// seen holds what became of each shared value, since every step of a run may hold the same one.
	seen map[identity]reflect.Value
}

// An identity is the same for values that share their memory.
type identity struct {
	of     reflect.Type
	at     uintptr
	length int
}

// once gives what hide gave for the same value before, if that is worth remembering.
func (w *walker) once(v reflect.Value, hide func(reflect.Value) (reflect.Value, bool)) (reflect.Value, bool) {
	const worthRemembering = 64
	id := identity{of: v.Type(), at: uintptr(v.UnsafePointer())}
	if v.Kind() != reflect.Pointer {
		if id.length = v.Len(); id.length < worthRemembering {
			return hide(v)
		}
	}
	if earlier, seen := w.seen[id]; seen {
		return earlier, earlier.IsValid()
	}
	hidden, changed := hide(v)
	if !changed {
		hidden = reflect.Value{}
	}
	if w.seen == nil {
		w.seen = map[identity]reflect.Value{}
	}
	w.seen[id] = hidden
	return hidden, changed
}

var (
	textType = reflect.TypeFor[string]()
	jsonType = reflect.TypeFor[json.RawMessage]()
)

func (w *walker) walk(v reflect.Value) (hidden reflect.Value, changed bool) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == textType { // other types name things, such as an address or an outcome
			return w.once(v, func(v reflect.Value) (reflect.Value, bool) { return w.text("", v.String()) })
		}
	case reflect.Interface:
		return w.dynamic("", v)
	case reflect.Pointer:
		return w.once(v, w.pointer)
	case reflect.Struct:
		return w.fields(v)
	case reflect.Slice:
		return w.once(v, w.items)
	case reflect.Map:
		return w.once(v, w.members)
	}
	return v, false
}

// text hides a text as it would stand in JSON under a key, which may be a header's name.
func (w *walker) text(key, text string) (reflect.Value, bool) {
	from := 0
	if key != "" && len(text) >= shortestSecret && len(text) <= longestHeld {
		text, from = key+`: "`+text, len(key)+len(`: "`)
	}
	spans := w.note(text)
	if !slices.ContainsFunc(spans, func(s span) bool { return s.end > from }) {
		return reflect.Value{}, false
	}
	return reflect.ValueOf(marked(text, spans, from, len(text))), true
}

func (w *walker) note(text string) []span {
	spans := w.redactor.scan(text).spans
	for _, s := range spans {
		if w.found != nil && !s.guessed {
			w.found(s.secret)
		}
	}
	return spans
}

// dynamic hides what an interface holds. There a number can give way to a mark.
func (w *walker) dynamic(key string, v reflect.Value) (reflect.Value, bool) {
	if v.IsNil() {
		return v, false
	}
	switch held := v.Interface().(type) {
	case string:
		if key != "" && len(held) <= longestHeld {
			return w.text(key, held)
		}
	case json.Number, int:
		number, _ := json.Marshal(held) // an invalid number has no digits to hide
		return w.text("", string(number))
	}
	return w.walk(v.Elem())
}

func (w *walker) pointer(v reflect.Value) (reflect.Value, bool) {
	if v.IsNil() {
		return v, false
	}
	target, changed := w.walk(v.Elem())
	if !changed {
		return v, false
	}
	hidden := reflect.New(v.Type().Elem())
	hidden.Elem().Set(target)
	return hidden, true
}

func (w *walker) fields(v reflect.Value) (hidden reflect.Value, changed bool) {
	for i := range v.NumField() {
		if v.Field(i).IsZero() || !v.Field(i).CanInterface() || v.Type().Field(i).Tag.Get("json") == "-" {
			continue
		}
		field, differs := w.walk(v.Field(i))
		if !differs {
			continue
		}
		if !changed {
			hidden, changed = reflect.New(v.Type()).Elem(), true
			hidden.Set(v)
		}
		hidden.Field(i).Set(field)
	}
	return hidden, changed
}

func (w *walker) items(v reflect.Value) (hidden reflect.Value, changed bool) {
	// A batch's output is too large to copy just for a look at it.
	if v.Type() == jsonType && len(w.note(unsafe.String(unsafe.SliceData(v.Bytes()), v.Len()))) > 0 {
		data := json.RawMessage(w.redactor.JSON(string(v.Bytes())))
		return reflect.ValueOf(data), !bytes.Equal(data, v.Bytes())
	}
	if v.Type().Elem().Kind() == reflect.Uint8 {
		return v, false
	}
	for i := range v.Len() {
		item, differs := w.walk(v.Index(i))
		if !differs {
			continue
		}
		if !changed {
			hidden, changed = reflect.MakeSlice(v.Type(), v.Len(), v.Len()), true
			reflect.Copy(hidden, v)
		}
		hidden.Index(i).Set(item)
	}
	return hidden, changed
}

func (w *walker) members(v reflect.Value) (hidden reflect.Value, changed bool) {
	for key, value := range v.Seq2() {
		newKey, keyDiffers := w.walk(key)
		newValue, valueDiffers := w.member(key, value)
		if !keyDiffers && !valueDiffers {
			continue
		}
		if !changed {
			hidden, changed = cloneMap(v), true
		}
		if valueDiffers {
			value = newValue
		}
		if keyDiffers {
			hidden.SetMapIndex(key, reflect.Value{})
			key = newKey
		}
		hidden.SetMapIndex(key, value)
	}
	return hidden, changed
}

func (w *walker) member(key, value reflect.Value) (reflect.Value, bool) {
	switch {
	case key.Kind() != reflect.String:
	case value.Kind() == reflect.Interface:
		return w.dynamic(key.String(), value)
	case value.Type() == textType:
		return w.text(key.String(), value.String())
	}
	return w.walk(value)
}

func cloneMap(v reflect.Value) reflect.Value {
	clone := reflect.MakeMapWithSize(v.Type(), v.Len())
	for key, value := range v.Seq2() {
		clone.SetMapIndex(key, value)
	}
	return clone
}
