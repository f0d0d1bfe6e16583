// Package toolargs brings the arguments of a tool call into one form.
package toolargs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/tools"
)

// Normalize returns a call's arguments in the one form that both the policy
// and the tool see. It converts a value where the spec's schema makes the
// meaning certain ("20" for an integer), drops a null that the schema
// does not allow, as models write it for "none", and refuses
// keys that two readers could take differently. Numbers keep their digits, and
// arguments that the schema does not name pass through. An error is worded for
// the model that made the call.
func Normalize(spec tools.Spec, args []byte) (json.RawMessage, error) {
	args = bytes.TrimSpace(args)
	if text := string(args); text == "" || text == `""` || text == "null" {
		args = []byte("{}")
	}
	if err := chains.CheckJSON(args); err != nil {
		return nil, fmt.Errorf("the arguments: %w", err)
	}
	if !json.Valid(args) {
		return nil, fmt.Errorf("the arguments are not valid JSON (%w); send one JSON object", json.Unmarshal(args, new(any)))
	}
	if args[0] != '{' {
		return nil, fmt.Errorf("the arguments must be a JSON object, not %s", excerpt(args))
	}
	if err := refuseRepeatedKeys(args); err != nil {
		return nil, err
	}
	whole := &root{schema: spec.Parameters, found: map[string]json.RawMessage{}}
	return shape{root: whole}.part(spec.Parameters).object("", args)
}

func (s shape) value(name string, raw []byte) ([]byte, error) {
	alternatives := s.alternatives(map[string]bool{})
	if either := union(alternatives); !either.allows(kindOf(raw)) {
		converted := either.convert(raw)
		if converted == nil {
			return nil, fmt.Errorf("argument %q must be of type %s, not %s", name, strings.Join(either.Type, " or "), excerpt(raw))
		}
		if err := refuseRepeatedKeys(converted); err != nil {
			return nil, err
		}
		raw = converted
	}
	fitting := slices.DeleteFunc(alternatives, func(a shape) bool { return !a.allows(kindOf(raw)) })
	if len(fitting) != 1 {
		return raw, nil // which of them is meant is for the tool to say
	}
	return fitting[0].inside(name, raw)
}

// inside normalises the members or elements of a value.
func (s shape) inside(name string, raw []byte) ([]byte, error) {
	switch {
	case raw[0] == '{' && len(s.Properties) > 0:
		return s.object(name+".", raw)
	case raw[0] == '[' && len(s.Items) > 0:
		return s.part(s.Items).elements(name, raw)
	}
	return raw, nil
}

// convert returns the value as a type that the shape allows, or nil.
func (s shape) convert(raw []byte) []byte {
	switch kindOf(raw) {
	case "string":
		var text string
		_ = json.Unmarshal(raw, &text) // raw is a valid string
		text = strings.TrimSpace(text)
		if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
			text = strings.ToLower(text)
		}
		inner := []byte(text)
		if chains.CheckJSON(inner) != nil || !json.Valid(inner) || inner[0] == '"' {
			return nil
		}
		if s.allows(kindOf(inner)) {
			return inner
		}
		return s.convert(inner)
	case "number":
		if number, _ := new(big.Rat).SetString(string(raw)); s.allows("integer") && number.IsInt() {
			return []byte(number.Num().String())
		}
		fallthrough
	case "integer", "boolean":
		if s.allows("string") {
			return strconv.AppendQuote(nil, string(raw))
		}
	}
	return nil
}

func (s shape) elements(name string, raw []byte) ([]byte, error) {
	var items []json.RawMessage
	if err := json.Unmarshal(raw, &items); err != nil {
		return nil, err
	}
	for i, item := range items {
		var err error
		if items[i], err = s.value(fmt.Sprintf("%s[%d]", name, i), item); err != nil {
			return nil, err
		}
	}
	return plainjson.Marshal(items)
}

func (s shape) object(prefix string, raw []byte) ([]byte, error) {
	given, err := s.members(prefix, raw)
	if err != nil {
		return nil, err
	}
	var problems []error
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if schema, declared := s.Properties[key]; declared {
			given[key], err = s.part(schema).value(prefix+key, given[key])
			problems = append(problems, err)
		}
	}
	for _, key := range s.Required {
		if _, ok := given[key]; !ok {
			known := strings.Join(slices.Sorted(maps.Keys(s.Properties)), ", ")
			problems = append(problems, fmt.Errorf("missing required argument %q (the arguments are: %s)", prefix+key, known))
		}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return plainjson.Marshal(given)
}

// members returns an object's values under the schema's spelling of their keys.
// Some decoders ignore case, so "Path" must not travel beside, or in place of,
// the "path" that a policy looks at.
func (s shape) members(prefix string, raw []byte) (map[string]json.RawMessage, error) {
	var given map[string]json.RawMessage
	if err := json.Unmarshal(raw, &given); err != nil {
		return nil, err
	}
	spelling := make(map[string]string, len(s.Properties))
	for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
		spelling[foldCase(key)] = key
	}
	members := make(map[string]json.RawMessage, len(given))
	givenAs := make(map[string]string, len(given))
	for _, key := range slices.Sorted(maps.Keys(given)) {
		name := key
		if _, declared := s.Properties[key]; !declared {
			folded := foldCase(key)
			if spelling[folded] == "" {
				spelling[folded] = key
			}
			name = spelling[folded]
		}
		if string(given[key]) == "null" && !s.memberTakesNull(name) {
			continue
		}
		if other, taken := givenAs[name]; taken {
			return nil, fmt.Errorf("arguments %q and %q differ only by case; send one of them", prefix+other, prefix+key)
		}
		members[name], givenAs[name] = given[key], key
	}
	return members, nil
}

func foldCase(key string) string { return strings.ToLower(strings.ToUpper(key)) }

// refuseRepeatedKeys checks valid JSON at every depth, since decoders disagree
// on which of two values wins.
func refuseRepeatedKeys(raw []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	return checkKeys(decoder)
}

func checkKeys(decoder *json.Decoder) error {
	opening, err := decoder.Token()
	if _, nested := opening.(json.Delim); err != nil || !nested {
		return err
	}
	seen := map[json.Token]bool{}
	for decoder.More() {
		if opening == json.Delim('{') {
			key, err := decoder.Token()
			if err != nil {
				return err
			}
			if seen[key] {
				return fmt.Errorf("the key %q is given twice in the arguments; send it once", key)
			}
			seen[key] = true
		}
		if err := checkKeys(decoder); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}

// kindOf names the JSON Schema type of a valid JSON value.
func kindOf(raw []byte) string {
	switch raw[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	if bytes.ContainsAny(raw, ".eE") {
		return "number"
	}
	return "integer"
}

func excerpt(raw []byte) string {
	const most = 60
	if len(raw) > most {
		return strings.ToValidUTF8(string(raw[:most]), "") + "…"
	}
	return string(raw)
}
