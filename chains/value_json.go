package chains

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// DecodeJSON reads one JSON value that comes from outside, and refuses what
// [CheckJSON] does. A number becomes an int or a float64 if that prints as the
// number was written, and a [json.Number] otherwise.
func DecodeJSON(data []byte) (any, error) {
	if err := CheckJSON(data); err != nil {
		return nil, err
	}
	return DecodeStoredJSON(data)
}

// DecodeStoredJSON is [DecodeJSON] with no limits, for a value that was accepted earlier.
func DecodeStoredJSON(data []byte) (any, error) { return decodeJSON(data, narrow) }

// DecodeJSON is [DecodeJSON] within a step. A step of format 1 reads its record as it first did.
func (s *Scope) DecodeJSON(data []byte) (any, error) {
	if s.Format1 {
		return decodeJSON(data, lossless)
	}
	return DecodeJSON(data)
}

// InFormat1 gives a copy of a value with its numbers as format 1 read them, which kept their digits and not their form.
func InFormat1(value any) any {
	return copyWith(value, func(leaf any) any {
		if number, ok := leaf.(json.Number); ok {
			return lossless(number)
		}
		return leaf
	})
}

// copyWith copies a value's lists and objects, and has convert give the rest.
func copyWith(value any, convert func(leaf any) any) any {
	switch v := value.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = copyWith(item, convert)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, item := range v {
			object[key] = copyWith(item, convert)
		}
		return object
	}
	return convert(value)
}

func decodeJSON(data []byte, convert func(json.Number) any) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		if errors.Is(err, io.EOF) {
			return nil, errors.New("there is no JSON value")
		}
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more text follows the JSON value")
	}
	return convertNumbers(value, convert), nil
}

// convertNumbers works in place, on a value that was just decoded.
func convertNumbers(value any, convert func(json.Number) any) any {
	switch v := value.(type) {
	case json.Number:
		return convert(v)
	case []any:
		for i, item := range v {
			v[i] = convertNumbers(item, convert)
		}
	case map[string]any:
		for key, item := range v {
			v[key] = convertNumbers(item, convert)
		}
	}
	return value
}

// CheckJSON refuses JSON text that is past the limits of a value, or that holds
// what a decoder would replace with U+FFFD. It builds nothing, and leaves the
// syntax to the decoder. Its errors wrap [ErrUnfitValue].
func CheckJSON(data []byte) error {
	if len(data) > MaxValueBytes {
		return errTooLarge
	}
	if !utf8.Valid(data) {
		return errNotUTF8
	}
	depth, items := 0, 0
	for i := 0; i < len(data); i++ {
		var err error
		switch c := data[i]; {
		case c == '"':
			i, err = endOfString(data, i)
		case c == '[' || c == '{':
			depth++
			items++
		case c == ']' || c == '}':
			depth--
		case c == ',':
			items++
		case c == '-' || '0' <= c && c <= '9':
			length := len(data[i:]) - len(bytes.TrimLeft(data[i:], digits+"+-.eE"))
			err = checkNumber(string(data[i : i+length]))
			i += length - 1
		}
		switch {
		case err != nil:
			return err
		case depth > MaxValueDepth:
			return errTooDeep
		case items > MaxValueItems:
			return errTooManyItems
		}
	}
	return nil
}

// endOfString finds the closing quote of the string that opens at start.
func endOfString(data []byte, start int) (int, error) {
	const escape = len(`\uD83D`)
	i := start + 1
	for ; i < len(data) && data[i] != '"'; i++ {
		if data[i] != '\\' {
			continue
		}
		first := escapedRune(data[i:])
		switch {
		case !utf16.IsSurrogate(first):
			i++
		case utf16.DecodeRune(first, escapedRune(data[i+escape:])) == utf8.RuneError:
			return i, unfit(fmt.Sprintf("it holds %s, which is half of a character", data[i:i+escape]))
		default:
			i += 2*escape - 1
		}
	}
	return i, nil
}

// escapedRune reads the \uXXXX that data starts with, or gives 0.
func escapedRune(data []byte) rune {
	if len(data) < len(`\uXXXX`) || data[0] != '\\' || data[1] != 'u' {
		return 0
	}
	code, _ := strconv.ParseUint(string(data[2:6]), 16, 16) // the decoder reports a bad escape
	return rune(code)
}

// checkNumber bounds the work of exact arithmetic, in which 1e9999999 has ten million digits.
func checkNumber(text string) error {
	if len(text) > maxNumberLength {
		return errNumberTooLong
	}
	if e := strings.IndexAny(text, "eE"); e >= 0 && len(strings.TrimLeft(text[e+1:], "+-0")) > maxExponentDigits {
		return unfit(fmt.Sprintf("the exponent of %.40s has more than the limit of 3 digits", strings.Clone(text)))
	}
	return nil
}
