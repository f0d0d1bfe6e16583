package toolargs

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/tools"
)

func specWith(property string) tools.Spec {
	return tools.Spec{Parameters: []byte(`{"properties": {"a": ` + property + `}, "additionalProperties": false,
		"$defs": {"maybe": {"type": ["object", "null"]}, "text": {"type": "string"}, "loop": {"$ref": "#/$defs/loop"}}}`)}
}

func TestNullStaysWhereTheSchemaAllowsIt(t *testing.T) {
	for property, stays := range map[string]bool{
		`{"type": ["string", "null"]}`: true, `{"type": "string"}`: false,
		`{"anyOf": [{"type": "string"}, {"type": "null"}]}`: true, `{"anyOf": [{"type": "string"}, {"type": "integer"}]}`: false,
		`{"oneOf": [{"$ref": "#/$defs/text"}, {"const": null}]}`: true, `{"allOf": [{"$ref": "#/$defs/text"}]}`: false,
		`{"$ref": "#/$defs/maybe"}`: true, `{"$ref": "#/$defs/loop"}`: false,
		`{"enum": ["x", null]}`: true, `{"enum": ["x"]}`: false,
		`{"type": "string", "nullable": true}`: true, `{}`: true, `true`: true, `false`: false,
	} {
		want := `{}`
		if stays {
			want = `{"a":null}`
		}
		if got, err := Normalize(specWith(property), []byte(`{"a": null, "undeclared": null}`)); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", property, got, err, want)
		}
	}
}

func TestArgumentsPastALimitAreRefused(t *testing.T) {
	deep := strings.Repeat("[", 2000) + strings.Repeat("]", 2000)
	for _, value := range []string{deep, `"` + deep + `"`, "1e9999999", `"1e9999999"`} {
		if got, err := Normalize(specWith(`{"type": ["integer", "array"]}`), []byte(`{"a": `+value+`}`)); err == nil {
			t.Errorf("%.20s: got %.20s", value, got)
		}
	}
	if got, err := Normalize(specWith(`{"type": "integer"}`), []byte(`{"a": 1e21}`)); err != nil || string(got) != `{"a":1000000000000000000000}` {
		t.Errorf("got %s, %v", got, err)
	}
}
