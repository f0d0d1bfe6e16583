package policies

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestContenoxPoliciesAreRefusedOnlyForTheirOperators(t *testing.T) {
	paths, _ := filepath.Glob("../../shared/corpus/contenox/policies/*.json")
	if len(paths) == 0 {
		t.Skip("no corpus")
	}
	loaded := 0
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		policy, found := Parse(path, data)
		if policy != nil {
			loaded++
			continue
		}
		for _, d := range found {
			if d.Severity == "error" && !strings.HasPrefix(d.Message, `"op" cannot be`) {
				t.Error(d)
			}
		}
	}
	t.Logf("%d of %d loaded", loaded, len(paths))
}
