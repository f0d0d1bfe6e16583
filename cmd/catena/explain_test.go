package main

import (
	"strings"
	"testing"
)

func TestExplainJudgesCallsThatCouldNotRunHere(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	policy := s.write("p.json", `{"default_action": "approve", "rules": [
		{"match": "local_fs.write_file", "path": ["src/**"], "action": "allow"},
		{"match": "github.*", "if": "args.repo == 'acme/site'", "action": "allow"}]}`)
	for _, c := range []struct{ tool, args, verdict, text string }{
		{"github.create_issue", `{"repo": "acme/site"}`, "allow", "p.json:3:"},
		{"github.create_issue", `{"repo": "acme/other"}`, "approve", "not installed"},
		{"write_file", `{"path": "src/a.go"}`, "allow", `"content"`},
		{"write_file", `{"path": "src/../.git/config"}`, "approve", "runs later"},
		{"write_file", `{"path": "p.json"}`, "deny", "policy file in force"},
		{"write_file", `{"path": "../a.go"}`, "deny", "nobody is asked"},
		{"write_file", `{"path": "../a.go", "content": ""}`, "deny", "leads outside"},
		{"local_fs.wrte_file", `{"path": "src/a.go"}`, "deny", "has no tool"},
	} {
		got := s.run("", "policy", "explain", c.tool, "--args", c.args, "--policy", policy)
		if got.expect(t, 0, c.text); !strings.HasPrefix(got.Stdout, c.verdict+"\n") {
			t.Errorf("%s %s: want %s, got:\n%s", c.tool, c.args, c.verdict, got.Stdout)
		}
	}
}
