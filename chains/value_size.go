package chains

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
)

// The limits of one value, and of what one evaluation builds. A value within
// them can be stored and read back: encoding/json stops at 10,000 levels, of
// which a stored value may take three for each of its own, and SQLite at 1 GB.
const (
	MaxValueBytes = 256 << 20
	MaxValueItems = 10_000_000
	MaxValueDepth = 1000

	maxNumberLength   = 1000
	maxExponentDigits = 3
)

// ErrUnfitValue is wrapped by the error for a value that is well formed, but cannot be kept as it is.
var ErrUnfitValue = errors.New("the value cannot be used")

var (
	errTooLarge      = unfit("it is larger than the limit of 256 MiB")
	errTooManyItems  = unfit("it holds more than the limit of 10,000,000 items")
	errTooDeep       = unfit("it is nested deeper than the limit of 1,000 levels")
	errNumberTooLong = unfit("a number is longer than the limit of 1,000 characters")
	errNotUTF8       = unfit("it is not UTF-8 text")
)

func unfit(reason string) error { return fmt.Errorf("%w: %s", ErrUnfitValue, reason) }

// CheckValue refuses a value whose JSON would be past the limits. A part that
// the value holds twice counts twice. It ends early if the scope is stopped.
func (s *Scope) CheckValue(value any) error {
	if s.Format1 {
		return nil
	}
	g := gauge{meter: &meter{stopped: s.Stopped}}
	return g.add(value, 0)
}

// A gauge adds up the size of a value's JSON without writing it.
type gauge struct {
	meter *meter
	// expanded measures as toJSON writes: indented, and with all the messages of a history.
	expanded bool

	bytes, items int
	// hasOtherKeys is set if an object's keys are of any type, as those of groupBy are.
	hasOtherKeys bool
}

func (g *gauge) add(value any, depth int) error {
	const shortNumber = 8
	switch v := value.(type) {
	case nil, bool, int, float64:
		return g.grow(shortNumber, depth)
	case json.Number:
		if err := checkNumber(string(v)); err != nil {
			return err
		}
		return g.grow(len(v), depth)
	case string:
		return g.grow(quotedLength(v), depth)
	case []any:
		return g.addList(len(v), func(i int) any { return v[i] }, depth)
	case map[string]any:
		err := g.open(len(v), depth)
		for key, item := range v {
			if err != nil {
				break
			}
			g.bytes += quotedLength(key)
			err = g.add(item, depth+1)
		}
		return err
	}
	return g.addTyped(value, depth)
}

func (g *gauge) addTyped(value any, depth int) error {
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.Slice, reflect.Array:
		return g.addList(v.Len(), func(i int) any { return v.Index(i).Interface() }, depth)
	case reflect.Map:
		g.hasOtherKeys = g.hasOtherKeys || v.Type().Key().Kind() == reflect.Interface
		err := g.open(v.Len(), depth)
		for entry := v.MapRange(); err == nil && entry.Next(); {
			g.bytes += quotedLength(Text(entry.Key().Interface()))
			err = g.add(entry.Value().Interface(), depth+1)
		}
		return err
	}
	if printable, ok := value.(fmt.Stringer); ok && !g.expanded {
		return g.grow(len(printable.String()), depth)
	}
	data, _ := json.Marshal(value) // whoever encodes it reports that it is no JSON
	return g.grow(len(data), depth)
}

func (g *gauge) addList(length int, item func(int) any, depth int) error {
	err := g.open(length, depth)
	for i := 0; err == nil && i < length; i++ {
		err = g.add(item(i), depth+1)
	}
	return err
}

// open counts the start of a list or an object.
func (g *gauge) open(length, depth int) error {
	g.items += length
	switch {
	case depth >= MaxValueDepth:
		return errTooDeep
	case g.items > MaxValueItems:
		return errTooManyItems
	}
	return g.grow(len("[]"), 2*depth) // each bracket has a line
}

func (g *gauge) grow(bytes, depth int) error {
	g.bytes += bytes
	if g.expanded {
		g.bytes += len(",\n") + len("  ")*depth
	}
	if g.bytes > MaxValueBytes {
		return errTooLarge
	}
	return g.meter.spend(1 + bytes/bytesPerOperation)
}

// quotedLength is about the length of a text as a JSON string.
func quotedLength(text string) int {
	length := len(text) + len(`""`)
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"' || c == '\\' || c == '\n' || c == '\t' || c == '\r':
			length++
		case c < ' ':
			length += len(`u0000`)
		}
	}
	return length
}
