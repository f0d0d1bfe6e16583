package schemas

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const testSchema = `{
  "type": "object", "additionalProperties": false, "patternProperties": {"^(\\$schema$|//|x-)": {}},
  "not": {"required": ["next", "goto"]},
  "dependentRequired": {"low": ["high"]},
  "properties": {
    "tasks": {"type": "array", "minItems": 1, "items": {"$ref": "#/$defs/task"}},
    "args": {"type": "object"},
    "limits": {"type": "object", "additionalProperties": {"type": "integer", "minimum": 1}},
    "vars": {"type": "object", "propertyNames": {"pattern": "^[a-z]+$"}},
    "run": {"anyOf": [{"type": "string"}, {"type": "array", "items": {"$ref": "#/$defs/task"}}]},
    "timeout": {"type": "string", "pattern": "^[0-9]+s$", "examples": ["30s"]},
    "note": {"type": "string"}, "anything": {}, "next": {}, "goto": {}, "low": {}, "high": {}
  },
  "$defs": {"task": {
    "type": "object", "additionalProperties": false, "required": ["handler"],
    "properties": {
      "handler": {"enum": ["chat_completion", "eval"]},
      "expr": {"type": "string", "description": "An expression."},
      "config": {"type": "object", "additionalProperties": false, "properties": {"model": {"type": "string"}}}
    },
    "if": {"required": ["handler"], "properties": {"handler": {"const": "eval"}}},
    "then": {"required": ["expr"], "properties": {"config": false}}
  }}
}`

func compileTestSchema(t testing.TB) *schema {
	t.Helper()
	s, err := compile([]byte(testSchema))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSchemaErrorsAreWordedForTheAuthor(t *testing.T) {
	s := compileTestSchema(t)
	for text, want := range map[string]string{
		`[]`:                                `1:1: the chain must be an object, not a list`,
		`{"taks": []}`:                      `1:2: unknown key "taks" | did you mean "tasks"?`,
		`{"tasks": []}`:                     `1:11: "tasks" must not be empty`,
		`{"tasks": {}}`:                     `1:11: "tasks" must be a list, not an object | put it in a list: [ … ]`,
		`{"tasks": [null]}`:                 `1:12: this item of "tasks" must be an object, not null`,
		`{"tasks": [{}]}`:                   `1:12: this item of "tasks" is missing "handler" | use "chat_completion" or "eval"`,
		`{"tasks": [{"handler": ""}]}`:      `1:24: "handler" needs a value | use "chat_completion" or "eval"`,
		`{"tasks": [{"handlre": "eval"}]}`:  `1:13: unknown key "handlre" | did you mean "handler"?`,
		`{"tasks": [{"handler": "chat"}]}`:  `1:24: "handler" cannot be "chat" | did you mean "chat_completion"?`,
		`{"tasks": [{"handler": "eval"}]}`:  `1:12: this item of "tasks" is missing "expr" | An expression.`,
		`{"limits": {"a/b c%": "3"}}`:       `1:23: "a/b c%" must be a whole number, not "3" | remove the quotes`,
		`{"limits": {"a": 0}}`:              `1:18: "a" must be at least 1, not 0`,
		`{"note": 3}`:                       `1:10: "note" must be a string, not 3 | put it in quotes: "3"`,
		`{"timeout": 30}`:                   `1:13: "timeout" must be a string, not 30 | for example "30s"`,
		`{"timeout": "soon"}`:               `1:13: "soon" is not a valid value for "timeout" | for example "30s"`,
		`{"vars": {"A b": 1}}`:              `1:11: "A b" cannot be used as a name here`,
		`{"run": 1}`:                        `1:9: "run" must be a string or a list, not 1 | put it in quotes: "1"`,
		`{"run": [{"handler": "evil"}]}`:    `1:22: "handler" cannot be "evil" | did you mean "eval"?`,
		`{"next": 1, "goto": 2}`:            `1:13: "next" and "goto" cannot be used together | keep one of them`,
		`{"low": 1}`:                        `1:1: the chain is missing "high"`,
		`{"note": "a", "Note": "b"}`:        `1:15: key "note" is given twice | the first is at line 1, column 2; keep one of them`,
		`{"timeout": true, "limits": 1.5 }`: "1:13: \"timeout\" must be a string, not true | for example \"30s\"\n1:29: \"limits\" must be an object, not 1.5",

		`{"run": [{"handler": "eval", "expr": "1", "config": {}}]}`:          `1:43: "config" is not allowed here`,
		`{"run": [{"handler": "chat_completion", "model": "m"}]}`:            `1:41: unknown key "model" | "model" belongs inside "config"`,
		`{"run": [{"handler": "chat_completion", "config": {"expr": "1"}}]}`: `1:52: unknown key "expr" | "expr" belongs one level up, beside "config"`,
		`{"run": [{"handler": "chat_completion", "zzz": 1}]}`:                `1:41: unknown key "zzz" | the keys here are "config", "expr" and "handler"`,
	} {
		if got := brief(mustParse(t, text).normalize(s, Chain).validate()); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestFilesAreReadAsContenoxReadsThem(t *testing.T) {
	doc := mustParse(t, `{
		"$schema": "x", "//": 1, "x-mine": 2, "timeout": "", "run": null, "note": "", "anything": null,
		"TASKS": [{"Handler": "chat_completion", "config": null}],
		"limits": {"Tasks": 2.0, "none": null},
		"args": {"Note": null, "x-api-key": "", "//": 1.0}
	}`)
	if found := doc.normalize(compileTestSchema(t), Chain).validate(); len(found) > 0 {
		t.Fatal(found)
	}
	var got json.RawMessage
	want := `{"note":"","anything":null,"tasks":[{"handler":"chat_completion"}],"limits":{"Tasks":2},"args":{"Note":null,"x-api-key":"","//":1.0}}`
	if err := doc.Decode(&got); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	if pos := doc.Pos("/tasks/0/handler").String(); pos != "f.json:3:25" {
		t.Errorf("a respelt key is at %s", pos)
	}
}

func TestSchemasNeverLoadOtherFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(path, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := compile(fmt.Appendf(nil, `{"$ref": "file://%s"}`, filepath.ToSlash(path)))
	if err == nil || !strings.Contains(err.Error(), "outside the schema") {
		t.Errorf("got %v", err)
	}
}

func TestEveryKeyHasADescription(t *testing.T) {
	for _, kind := range []Kind{Policy, Config, Test} {
		s, err := schemaOf(kind)
		if err != nil {
			t.Fatal(err)
		}
		for _, part := range s.parts {
			for _, property := range part.Properties {
				if property.Description == "" {
					t.Errorf("%s: %s", kind, property.Location)
				}
			}
		}
	}
}

func TestSuggest(t *testing.T) {
	candidates := []string{"id", "tool", "tools", "prompt_template", "transition", "on_failure"}
	for word, want := range map[string]string{
		"ID": "id", "toolss": "tools", "otol": "tool", "promptTemplate": "prompt_template", "prompt": "prompt_template",
		"transitoin": "transition", "if": "", "model": "", "": "",
	} {
		if got, _ := Nearest(word, candidates); got != want {
			t.Errorf("%q suggests %q, want %q", word, got, want)
		}
	}
}

func BenchmarkOneLineFullOfErrors(b *testing.B) {
	for _, count := range []int{1000, 10000} {
		task := `{"id":"é","handlre":"noop","retry_on_failure":-1},`
		text := `{"tasks":[` + strings.Repeat(task, count) + `]}`
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				if found := mustParse(b, text).Validate(Chain); len(found) < 2*count {
					b.Fatal(len(found), found[0])
				}
			}
		})
	}
}
