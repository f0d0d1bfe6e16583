package engine

import (
	"slices"
	"testing"
)

func TestAPartOfBrokenJSONNeverPassesForTheWhole(t *testing.T) {
	for text, want := range map[string][]string{
		`{"why": "a stray }", "inner": {"n": 1}, oops}`:        nil,
		`{"why": "a \" and a }", "inner": {"n": 1},} {"n": 2}`: {`{"n": 2}`},
		`See [the "}" above]: {"n": 3}`:                        {`{"n": 3}`},
	} {
		if got := embeddedJSON(text); !slices.Equal(got, want) {
			t.Errorf("in %s found %q, want %q", text, got, want)
		}
	}
}
