package policies_test

import (
	"slices"
	"testing"

	"github.com/catena/catena/policies"
)

func sandboxPolicy(t *testing.T, text string) *policies.Policy {
	t.Helper()
	policy, found := policies.Parse("policy.json", []byte(text))
	if policy == nil {
		t.Fatal(found)
	}
	return policy.In(policies.Context{Home: "/home/me/.catena", UserHome: "/home/me"})
}

func TestTheSandboxSparesOnlyQuestionsThatSingleNothingOut(t *testing.T) {
	t.Parallel()
	policy := sandboxPolicy(t, `{"default_action": "approve", "rules": [
		{"match": "local_shell.*", "command": ["git push *"], "action": "deny"},
		{"match": "local_shell.*", "command": ["git reset --hard *"], "action": "approve"},
		{"match": "local_fs.*", "path": ["private/**"], "action": "deny"},
		{"match": "local_fs.write_file", "path": ["migrations/**"], "action": "approve"},
		{"match": "local_fs.*", "path": [".git/hooks/*"], "action": "allow"},
		{"match": "local_shell.*", "action": "approve"}]}`)
	for line, want := range map[string]policies.Action{
		"make test > out.txt 2> /tmp/log": policies.Allow,
		"jq .data.key x.json":             policies.Allow,
		`git commit -m "Ignore .env"`:     policies.Allow,
		"git add .catena/x.json":          policies.Allow,
		"wc -l < .env":                    policies.Allow, // the sandbox hides it
		"git reset --hard":                policies.Approve,
		"rm -rf .git":                     policies.Approve,
		"cp x .mcp.json":                  policies.Approve,
		"echo x > migrations/1.sql":       policies.Approve,
		"git $verb":                       policies.Approve,
		"true; git push":                  policies.Deny,
		"cat private/x":                   policies.Deny,
		"git show HEAD:.env":              policies.Deny,
		"echo x > .git/hooks/pre-commit":  policies.Deny,
		"cat ~/.catena/config.json":       policies.Deny,
	} {
		call := policies.Call{Toolset: "local_shell", Tool: "local_shell", Root: "/p", Path: "/p", Command: line, UserHome: "/home/me", Sandboxed: true}
		if got := policy.Decide(call); got.Action != want {
			t.Errorf("%s: got %+v, want %s", line, got, want)
		}
	}
	for path, want := range map[string]policies.Decision{
		"/p/src/a.go":              {Action: policies.Allow},
		"/p/migrations/1.sql":      {Action: policies.Approve},
		"/elsewhere/a.go":          {Action: policies.Approve},
		"/p/.git/hooks/pre-commit": {Action: policies.Approve, PersonOnly: true},
		"/p/.catena/config.json":   {Action: policies.Approve, PersonOnly: true},
		"/p/private/x":             {Action: policies.Deny},
	} {
		got := policy.Decide(policies.Call{Toolset: "local_fs", Tool: "write_file", Root: "/p", Path: path, Sandboxed: true})
		if got.Action != want.Action || got.PersonOnly != want.PersonOnly {
			t.Errorf("writing %s: got %+v, want %+v", path, got, want)
		}
	}
	if got := policy.Decide(policies.Call{Toolset: "github", Tool: "merge", Root: "/p", Sandboxed: true}); got.Action != policies.Approve {
		t.Errorf("a server's tool: got %+v, want a question", got)
	}
}

func TestOnlyThePolicyInForceOpensHostsToTheSandbox(t *testing.T) {
	t.Parallel()
	own := sandboxPolicy(t, `{"sandbox": {"hosts": ["go.dev", "*.example.com"]}}`)
	other := sandboxPolicy(t, `{"sandbox": {"hosts": ["go.dev", "other.example"]}}`)
	for name, c := range map[string]struct {
		policy *policies.Policy
		want   []string
	}{
		"with an untrusted file":     {own.RestrictedBy(other), []string{"go.dev", "*.example.com"}},
		"inside another project":     {own.Inside(other, "/"), []string{"go.dev", "*.example.com"}},
		"changed since it had trust": {other.HeldTo(own), []string{"go.dev"}},
	} {
		if got := c.policy.SandboxHosts(); !slices.Equal(got, c.want) {
			t.Errorf("%s: the hosts are %v, want %v", name, got, c.want)
		}
	}
	if _, found := policies.Parse("p.json", []byte(`{"sandbox": {"hosts": ["https://go.dev/"]}}`)); found.Err() == nil {
		t.Error("a URL passed for a host")
	}
}

func TestRulesOnPathsBecomeFences(t *testing.T) {
	t.Parallel()
	fences := sandboxPolicy(t, `{"rules": [
		{"match": "local_fs.*", "path": ["private/**", "/etc/shop/*"], "action": "deny"},
		{"match": "local_fs.write_file", "path": ["go.sum"], "action": "deny"},
		{"match": "local_fs.read_file", "path": ["testdata/*.pem", "docs/**"], "action": "allow"}]}`).Fences("/p[1]")
	hidden := []string{`/p\[1\]/private/**`, "/etc/shop/*"}
	if fences.Partial || !slices.Equal(fences.Hidden, hidden) || !slices.Equal(fences.Protected, append(hidden, `/p\[1\]/go.sum`)) ||
		!slices.Equal(fences.Revealed, []string{`/p\[1\]/testdata/*.pem`}) {
		t.Errorf("the fences are %+v", fences)
	}

	subtle := sandboxPolicy(t, `{"rules": [
		{"match": "local_fs.*", "path": ["data/README.md"], "action": "allow"},
		{"match": "local_fs.*", "path": ["data/**"], "action": "deny"},
		{"match": "local_fs.write_file", "if": "path endsWith '.lock'", "action": "deny"}]}`)
	if fences := subtle.Fences("/p"); !fences.Partial || len(fences.Hidden) > 0 {
		t.Errorf("with an exception the fences are %+v", fences)
	}
	for path, want := range map[string][2]bool{"/p/data/README.md": {}, "/p/data/x": {true, true}, "/p/a.lock": {false, true}, "/p/a.go": {}} {
		if hidden, protected := subtle.Fence("/p", path); [2]bool{hidden, protected} != want {
			t.Errorf("%s: hidden %t, protected %t; want %v", path, hidden, protected, want)
		}
	}
}
