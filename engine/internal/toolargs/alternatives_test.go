package toolargs

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/tools"
)

var unionSpec = tools.Spec{Parameters: []byte(`{"type":"object","properties":{
	"tags":{"anyOf":[{"type":"array","items":{"type":"string"}},{"type":"null"}]},
	"limit":{"oneOf":[{"type":"integer"},{"type":"null"}]},
	"id":{"anyOf":[{"type":"integer"},{"type":"string"}]},
	"owner":{"anyOf":[{"$ref":"#/$defs/owner"},{"type":"null"}]},
	"boss":{"allOf":[{"$ref":"#/$defs/owner"}]},
	"pet":{"oneOf":[{"type":"object","properties":{"age":{"type":"integer"}},"required":["age"]},{"type":"object","properties":{"age":{"type":"string"}}}]},
	"open":{"anyOf":[{"type":"integer"},{}]},
	"loop":{"$ref":"#/$defs/loop"}},
	"$defs":{"owner":{"type":"object","properties":{"age":{"type":"integer"}}},"loop":{"anyOf":[{"$ref":"#/$defs/loop"},{"type":"boolean"}]}}}`)}

func TestArgumentsAreConvertedThroughAlternatives(t *testing.T) {
	for given, want := range map[string]string{
		`{"tags":"[\"a\",2]","limit":"5"}`: `{"limit":5,"tags":["a","2"]}`,
		`{"tags":null,"limit":"null"}`:     `{"limit":null,"tags":null}`,
		`{"id":"007","open":"5"}`:          `{"id":"007","open":"5"}`,
		`{"id":"7"}`:                       `{"id":"7"}`,
		`{"owner":"{\"age\":\"3\"}"}`:      `{"owner":{"age":3}}`,
		`{"boss":{"age":"3"}}`:             `{"boss":{"age":3}}`,
		`{"pet":"{\"age\":\"3\"}"}`:        `{"pet":{"age":"3"}}`,
		`{"loop":"true"}`:                  `{"loop":true}`,
	} {
		if got, err := Normalize(unionSpec, []byte(given)); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", given, got, err, want)
		}
	}
	if _, err := Normalize(unionSpec, []byte(`{"limit":"many"}`)); err == nil || !strings.Contains(err.Error(), `"limit" must be of type integer or null`) {
		t.Errorf("a value that fits no alternative: %v", err)
	}
}
