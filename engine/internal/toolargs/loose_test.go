package toolargs

import (
	"strings"
	"testing"
)

func TestLooseArgumentsBecomeJSON(t *testing.T) {
	for given, want := range map[string]string{
		`{"a": 1}`:                              `{"a": 1}`,
		`"{\"a\": \"x\\ny\"}"`:                  `{"a":"x\ny"}`,
		"```json\n{\"a\": 1.50}\n```":           `{"a":1.50}`,
		`{"a": ""}<|call|> </tool_call>`:        `{"a":""}`,
		`{'a': 'it\'s "é"', b: [True, None,],}`: `{"a":"it's \"é\"","b":[true,null]}`,
		"{\"a\": \"x\n\ty\"}":                   `{"a":"x\n\ty"}`,
		`{a:<|"|>C:\new<|"|>}`:                  `{"a":"C:\\new"}`,
		`{a: 1, a: 2}`:                          `{"a":1,"a":2}`, // for Normalize to refuse
	} {
		if got := Tidy(given); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}

func TestArgumentsAreNeverGuessed(t *testing.T) {
	for _, given := range []string{
		``, `null`, `"a.txt"`, `[1]`, `{"a": "cut`, `{"a": "x"`, `{"a": 1,`, `{"a": [1}`, `"{\"a\": 1"`, `{"a": 1}{"a": 2}`, `{"a": 1} or so`,
		`{"a": "say "hi" now"}`, `{"a": "C:\dir\new"}`, `{"a": bare}`, `{"a": 010}`, `{"a": ...}`, `{"a": 1}, "b": 2}`, `{,}`, `{"a": "x\`,
		`{a:` + strings.Repeat("[", 1<<20),
	} {
		if got := Tidy(given); got != given {
			t.Errorf("%.40s became %.40s", given, got)
		}
	}
}
