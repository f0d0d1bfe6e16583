package eval

import (
	"strings"
	"testing"

	"github.com/catena/catena/chains"
)

func decoded(t *testing.T, text string) any {
	t.Helper()
	value, err := chains.DecodeJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestOutputsAreHeldAgainstWhatIsExpected(t *testing.T) {
	for _, c := range [][3]string{
		{`{"a": 1}`, `{"a": 1, "b": 2}`, ""},
		{`{"a": 1}`, `"{\"a\": 1}"`, ""},
		{`{"a": 1}`, `[{"a": 1}]`, ""},
		{`{"a": 1}`, `[{"a": 1}, {"a": 1}]`, `output is [{"a":1},{"a":1}], not {"a":1}`},
		{`[{"a": {"b": "x"}}]`, `[{"a": {"b": "y", "c": 1}}]`, `output[0].a.b is "y", not "x"`},
		{`{"a": null}`, `{}`, ""},
		{`{"a": "x"}`, `{}`, `output.a is null, not "x"`},
		{`[1]`, `[1, 2]`, "output is [1,2], not [1]"},
		{`"bug"`, `" bug\n"`, ""},
		{`"bug"`, `"Bug"`, `output is "Bug", not "bug"`},
		{`"a\u00a0b"`, `"a b"`, ""},
		{`"5.0"`, `5`, ""},
		{`"0.10"`, `0.1`, ""},
		{`"TRUE"`, `true`, ""},
		{`"007"`, `"7"`, `output is "7", not "007"`},
		{`"9007199254740993"`, `9007199254740992`, `output is 9007199254740992, not "9007199254740993"`},
	} {
		expected := decoded(t, c[0])
		if got := strings.Join(differences("output", expected, Align(expected, decoded(t, c[1]))), "; "); got != c[2] {
			t.Errorf("%s against %s: %q, want %q", c[1], c[0], got, c[2])
		}
	}
}

func TestAJudgesVerdictIsNeverGuessed(t *testing.T) {
	const none = -1
	for verdict, want := range map[string]float64{
		`true`: 1, `0.25`: 0.25, `"0.5"`: 0.5, `"No."`: 0, `{"score": 0}`: 0, `{"pass": true}`: 1, `"{\"score\": 0.75}"`: 0.75,
		`4`: none, `-0.5`: none, `"not a yes"`: none, `{"reason": "fine"}`: none, `null`: none, `[1]`: none,
	} {
		if got, ok := readVerdict(decoded(t, verdict)); ok != (want != none) || ok && got.score != want {
			t.Errorf("%s: %v, %v", verdict, got, ok)
		}
	}
}
