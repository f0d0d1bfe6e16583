package lua

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	glua "github.com/yuin/gopher-lua"

	"github.com/catena/catena/engine/internal/plainjson"
)

func encodeJSON(L *glua.LState) int {
	text := builder{L: L}
	if err := writeJSON(&text, L.CheckAny(1), maxDepth); err != nil {
		return giveError(L, err)
	}
	return give(L, text.value())
}

func writeJSON(text *builder, value glua.LValue, room int) error {
	switch value := value.(type) {
	case *glua.LTable:
		if room == 0 {
			return fmt.Errorf("the table holds itself, or is nested more than %d deep", maxDepth)
		}
		return writeTable(text, value, room-1)
	case *glua.LNilType:
		text.add("null")
	case glua.LBool, glua.LNumber, glua.LString:
		if !utf8.ValidString(value.String()) {
			return errors.New("JSON cannot hold a string that is not UTF-8")
		}
		data, err := plainjson.Marshal(value)
		text.add(string(data))
		return err
	default:
		return fmt.Errorf("JSON cannot hold a %s", value.Type())
	}
	return nil
}

// writeTable writes a list as an array, and any other table as an object in the order of its keys.
func writeTable(text *builder, table *glua.LTable, room int) error {
	var keys []glua.LValue
	table.ForEach(func(key, _ glua.LValue) { keys = append(keys, key) })
	isList := (len(keys) > 0 || table.Metatable == arrayMark(text.L)) && len(keys) == table.Len() && !slices.ContainsFunc(keys, func(key glua.LValue) bool { return key.Type() != glua.LTNumber })
	opening, closing := "[", "]"
	if !isList {
		if slices.ContainsFunc(keys, func(key glua.LValue) bool { return key.Type() != glua.LTString }) {
			return errors.New("JSON needs a list without gaps, or a table whose keys are all strings")
		}
		slices.SortFunc(keys, func(a, b glua.LValue) int { return strings.Compare(a.String(), b.String()) })
		opening, closing = "{", "}"
	}
	text.add(opening)
	for i, key := range keys {
		if i > 0 {
			text.add(",")
		}
		if !isList {
			if err := writeJSON(text, key, room); err != nil {
				return err
			}
			text.add(":")
		}
		if err := writeJSON(text, table.RawGet(key), room); err != nil {
			return err
		}
	}
	text.add(closing)
	return nil
}

// arrayMark is the metatable of a decoded array, so that an empty one is not encoded as an object.
func arrayMark(L *glua.LState) glua.LValue { return L.NewTypeMetatable("json array") }

func decodeJSON(L *glua.LState) int {
	text := L.CheckString(1)
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil { // this bounds the depth too
		return giveError(L, err)
	}
	value, err := readJSON(L, json.NewDecoder(strings.NewReader(text)))
	if err != nil {
		return giveError(L, err)
	}
	return give(L, value)
}

// readJSON goes a token at a time, so that the guard sees the tables grow.
func readJSON(L *glua.LState, tokens *json.Decoder) (glua.LValue, error) {
	guardOf(L).tick(L)
	token, err := tokens.Token()
	switch token := token.(type) {
	case bool:
		return glua.LBool(token), nil
	case float64:
		return glua.LNumber(token), nil
	case string:
		return glua.LString(token), nil
	case json.Delim:
		return readTable(L, tokens, token == '{')
	}
	return glua.LNil, err
}

func readTable(L *glua.LState, tokens *json.Decoder, isObject bool) (_ glua.LValue, err error) {
	table := L.CreateTable(1, 1)
	if !isObject {
		table.Metatable = arrayMark(L)
	}
	for i := 1; tokens.More(); i++ {
		var key glua.LValue = glua.LNumber(i)
		if isObject {
			if key, err = readJSON(L, tokens); err != nil {
				return nil, err
			}
		}
		value, err := readJSON(L, tokens)
		if err != nil {
			return nil, err
		}
		table.RawSet(key, value)
	}
	_, err = tokens.Token()
	return table, err
}
