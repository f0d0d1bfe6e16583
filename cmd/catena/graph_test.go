package main

import (
	"strings"
	"testing"
)

func TestGraphDrawsANamedBodyInEachFormat(t *testing.T) {
	s := newSandbox(t)
	s.write("inner.json", `{"id": "inner", "tasks": [{"id": "deep", "handler": "noop"}]}`)
	s.write("outer.json", `{"id": "outer", "tasks": [{"id": "go", "handler": "chain", "run": "./inner.json"}]}`)
	for start, flags := range map[string][]string{"flowchart": nil, "digraph": {"--format", "dot"}, "<svg": {"--format", "svg"}} {
		picture := s.mustRun(append([]string{"graph", "outer.json"}, flags...)...)
		if !strings.HasPrefix(picture, start) || !strings.Contains(picture, "deep") {
			t.Errorf("graph %v gave\n%s", flags, picture)
		}
	}
}
