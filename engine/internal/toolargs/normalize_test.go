package toolargs

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/tools"
)

var sampleSpec = tools.Spec{Parameters: []byte(`{"type":"object","properties":{
	"path":{"type":"string"},"limit":{"type":"integer"},"ratio":{"type":"number"},"all":{"type":"boolean"},
	"paths":{"type":"array","items":{"type":"string"}},"body":{},"any":true,
	"range":{"type":"object","properties":{"from":{"type":"integer"}},"required":["from"]}}}`)}

func TestNormalizeConvertsWhatIsCertain(t *testing.T) {
	for given, want := range map[string]string{
		``: `{}`, `""`: `{}`, ` null `: `{}`,
		`{"limit":"20","paths":"[\"a\"]"}`:          `{"limit":20,"paths":["a"]}`,
		`{"limit":20.0,"all":"True","ratio":"1.5"}`: `{"all":true,"limit":20,"ratio":1.5}`,
		`{"path":2024,"paths":[1,true]}`:            `{"path":"2024","paths":["1","true"]}`,
		`{"path":null,"other":null}`:                `{"other":null}`,
		`{"PATH":"a<b"}`:                            `{"path":"a<b"}`,
		`{"p\u0061th":"20"}`:                        `{"path":"20"}`,
		`{"range":"{\"From\":\"3\"}"}`:              `{"range":{"from":3}}`,
		`{"body":{"z":null,"a":1.10,"A":2}}`:        `{"body":{"z":null,"a":1.10,"A":2}}`,
		`{"limit":12345678901234567890123,"x":1e9}`: `{"limit":12345678901234567890123,"x":1e9}`,
	} {
		got, err := Normalize(sampleSpec, []byte(given))
		if err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", given, got, err, want)
		}
		if again, err := Normalize(sampleSpec, got); err != nil || string(again) != want {
			t.Errorf("%s: a second pass gave %s, %v", given, again, err)
		}
	}
}

func TestNormalizeRefusesWhatIsNot(t *testing.T) {
	for given, want := range map[string]string{
		`[1]`: "must be a JSON object", `"text"`: "must be a JSON object",
		`{"path":`: "not valid JSON", `{}{}`: "not valid JSON",
		`{"limit":"many"}`:                    `"limit" must be of type integer, not "many"`,
		`{"limit":1.5}`:                       `"limit" must be of type integer`,
		`{"all":1}`:                           `"all" must be of type boolean`,
		`{"paths":[{}]}`:                      `"paths[0]" must be of type string`,
		`{"range":{"from":null}}`:             `missing required argument "range.from"`,
		`{"path":"a","p\u0061th":"b"}`:        `"path" is given twice`,
		`{"body":[{"a":1,"a":2}]}`:            `"a" is given twice`,
		`{"range":"{\"from\":1,\"from\":2}"}`: `"from" is given twice`,
		`{"path":"a","Path":"b"}`:             "differ only by case",
		`{"paths":[],"pathſ":[]}`:             "differ only by case",
		`{"stdin":"a","STDIN":"b"}`:           "differ only by case",
	} {
		if got, err := Normalize(sampleSpec, []byte(given)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %s, %v; want an error with %q", given, got, err, want)
		}
	}
}
