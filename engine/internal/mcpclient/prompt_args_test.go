package mcpclient_test

import (
	"maps"
	"testing"

	"github.com/catena/catena/engine/internal/mcpclient"
)

func TestAPromptsArgumentsAreReadByNameOrInOrder(t *testing.T) {
	prompt := mcpclient.Prompt{Arguments: []mcpclient.Argument{{Name: "file", Required: true}, {Name: "focus"}}}
	if hint := prompt.Hint(); hint != "<file> [focus]" {
		t.Errorf("the hint is %q", hint)
	}
	for typed, want := range map[string]map[string]string{
		"a.go":                   {"file": "a.go"},
		"a.go races and leaks":   {"file": "a.go", "focus": "races and leaks"},
		`focus="the tests" a.go`: {"file": "a.go", "focus": "the tests"},
		"'my file.go' x=y":       {"file": "my file.go", "focus": "x=y"},
	} {
		if got, err := prompt.ReadArgs(typed); err != nil || !maps.Equal(got, want) {
			t.Errorf("%s gave %v, %v", typed, got, err)
		}
	}
	if _, err := prompt.ReadArgs("focus=tests"); err == nil || err.Error() != "needs file" {
		t.Errorf("without the file, the error is %v", err)
	}
}
