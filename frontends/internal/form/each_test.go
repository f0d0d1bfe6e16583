package form

import (
	"testing"

	"github.com/catena/catena/engine"
)

func TestAFieldReadsWhatIsTyped(t *testing.T) {
	const (
		several = `{"type":"array","maxItems":2,"items":{"anyOf":[{"const":"a","title":"Ash"},{"const":"b","title":"Beech"},{"const":"c","title":"Oak, red"}]}}`
		refused = "refused"
	)
	for _, c := range []struct{ field, typed, want string }{
		{`{"type":"string"}`, "007", `"007"`},
		{`{"type":"string"}`, "", ""},
		{`{"type":"string","minLength":3}`, "ab", refused},
		{`{"type":"integer","default":42}`, " ", "42"},
		{`{"type":"integer","maximum":9}`, "10", refused},
		{`{"type":"boolean"}`, "No", "false"},
		{`{"type":"string","enum":["p1","p2"],"enumNames":["Cats","Dogs"]}`, "dogs", `"p2"`},
		{`{"type":"string","oneOf":[{"const":"x","title":"Same"},{"const":"y","title":"Same"}]}`, "2", `"y"`},
		{several, "2, ash", `["b","a"]`},
		{several, "Oak, red", `["c"]`},
		{several, "1,2,3", refused},
		{several, "elm", refused},
	} {
		part := For(engine.Question{Schema: []byte(`{"type":"object","properties":{"f":` + c.field + `}}`)}).Parts()[0]
		value, err := part.Value(c.typed)
		got := string(value)
		if err != nil {
			got = refused
		}
		if got != c.want {
			t.Errorf("%s read %q as %s, %v; want %s", c.field, c.typed, value, err, c.want)
		}
	}
}
