package chains

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

func mustSchema(t *testing.T, text string) *Schema {
	t.Helper()
	schema, err := CompileSchema([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

// unions gives the usual ways to write a tree whose nodes are of the kinds a to h.
func unions() map[string]string {
	kinds := func(format string) string {
		var all []string
		for _, op := range "abcdefgh" {
			all = append(all, strings.ReplaceAll(format, "OP", string(op)))
		}
		return strings.Join(all, ",")
	}
	const args = `"args": {"type": "array", "items": {"$ref": "#/$defs/n"}}`
	tagged := `{"type": "object", "required": ["op"], "properties": {"op": {"const": "OP"}, ` + args + `}}`
	tree := func(node, others string) string {
		return `{"$ref": "#/$defs/n", "$defs": {"n": ` + node + others + `}}`
	}
	named := kinds(`{"$ref": "#/$defs/OP"}`)
	return map[string]string{
		"anyOf":       tree(`{"anyOf": [`+kinds(tagged)+`]}`, ""),
		"oneOf":       tree(`{"oneOf": [`+kinds(tagged)+`]}`, ""),
		"untagged":    tree(`{"anyOf": [`+kinds(`{"type": "object", "properties": {"op": {"type": "string", "pattern": "OP"}, `+args+`}}`)+`]}`, ""),
		"unevaluated": tree(`{"unevaluatedProperties": false, "oneOf": [`+named+`]}`, ","+kinds(`"OP": `+tagged)),
		"named":       tree(`{"anyOf": [`+named+`]}`, ","+kinds(`"OP": `+strings.Replace(tagged, `{"$ref": "#/$defs/n"}`, `{"anyOf": [`+strings.ReplaceAll(named, "OP", "")+`]}`, 1))),
		"root":        `{"anyOf": [` + strings.ReplaceAll(kinds(tagged), "#/$defs/n", "#") + `]}`,
		"draft 7":     `{"$schema": "http://json-schema.org/draft-07/schema#", "anyOf": [` + strings.ReplaceAll(kinds(tagged), "#/$defs/n", "#") + `]}`,
		"dynamic":     `{"$dynamicAnchor": "n", "anyOf": [` + strings.ReplaceAll(kinds(tagged), `"$ref": "#/$defs/n"`, `"$dynamicRef": "#n"`) + `]}`,
	}
}

func spine(depth int, leaf any) any {
	for range depth {
		leaf = map[string]any{"op": "h", "args": []any{leaf}}
	}
	return leaf
}

// work counts the polls of a check, which are about a millisecond each.
func work(schema *Schema, value any) (polls int, err error) {
	err = schema.CheckIn(&Scope{Stopped: func() error {
		if polls++; polls > 200 {
			return errors.New("too much work")
		}
		return nil
	}}, value)
	return polls, err
}

func TestARecursiveUnionTakesLinearWork(t *testing.T) {
	for name, text := range unions() {
		schema := mustSchema(t, text)
		half, _ := work(schema, spine(50, map[string]any{"op": "a"}))
		full, err := work(schema, spine(100, map[string]any{"op": "a"}))
		if err != nil || full > 2*half+2 {
			t.Errorf("%s: %d polls, then %d for twice the depth; %v", name, half, full, err)
		}
		_, err = work(schema, spine(100, map[string]any{"op": "c", "args": 5}))
		if _, ok := errors.AsType[*Mismatch](err); !ok {
			t.Errorf("%s: err = %v", name, err)
		} else if text := err.Error(); name != "unevaluated" && name != "untagged" && (len(text) > 200 || !strings.HasSuffix(text, "/0/args: expected array, but got number")) {
			t.Errorf("%s: the error is %.2000q", name, text)
		}
	}
}

func TestAnUnknownTagIsToldTheKnownOnes(t *testing.T) {
	err := mustSchema(t, unions()["anyOf"]).Check(spine(1, map[string]any{"op": "z"}))
	if err == nil || err.Error() != `/args/0/op: value must be "a" or "b" or "c" or "d" or "e" or "f" or "g" or "h"` {
		t.Errorf("err = %v", err)
	}
}

func TestRememberingChangesNoVerdict(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var tree func(depth int) any
	tree = func(depth int) any {
		node := map[string]any{"op": string(rune('a' + random.IntN(9)))}
		switch n := random.IntN(20); {
		case n == 0:
			node["extra"] = 1
		case n == 1:
			return []any{}
		case depth > 0:
			child := tree(depth - 1)
			node["args"] = []any{child, child, tree(0)}
		}
		return node
	}
	for name, text := range unions() {
		ours, plain := mustSchema(t, text), jsonschema.MustCompileString("plain.json", text)
		for range 30 {
			value := tree(1)
			if got, want := ours.Check(value), plain.Validate(value); (got == nil) != (want == nil) {
				t.Errorf("%s on %s: %v, but the library says %v", name, Text(value), got, want)
			}
		}
	}
}

func TestACheckCanBeStopped(t *testing.T) {
	// Each level names the next twice, for a value that has no parts to remember.
	defs := `"d60": {"minimum": 1}`
	for i := range 60 {
		defs += fmt.Sprintf(`, "d%d": {"allOf": [{"$ref": "#/$defs/d%d"}, {"$ref": "#/$defs/d%[2]d"}]}`, i, i+1)
	}
	schema, stop := mustSchema(t, `{"$ref": "#/$defs/d0", "$defs": {`+defs+`}}`), errors.New("stop")
	if err := schema.CheckIn(&Scope{Stopped: func() error { return stop }}, 5); !errors.Is(err, stop) {
		t.Errorf("err = %v", err)
	}
	if err := schema.Check([]any{1}); err != nil {
		t.Errorf("the next check gave %v", err)
	}
}

func TestOddNumbersAreCheckedOrRefused(t *testing.T) {
	schema := mustSchema(t, `{"items": {"type": "integer", "maximum": 12345678901234567890}}`)
	for number, want := range map[json.Number]string{"1e9999999": "exponent", "1e999": "must be <=", "12345678901234567891": "must be <=", "0.10": "expected integer"} {
		if err := schema.Check([]any{number}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: err = %v, want %q", number, err, want)
		}
	}
	if err := schema.Check([]any{json.Number("12345678901234567890"), json.Number("2.0")}); err != nil {
		t.Error(err)
	}
	if _, err := CompileSchema([]byte(`{"minimum": 1e9999999}`)); err == nil {
		t.Error("a schema took a number of ten million digits")
	}
}
