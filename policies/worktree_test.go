package policies_test

import (
	"testing"

	"github.com/catena/catena/policies"
)

func TestRulesMeanTheSameFilesInAWorktree(t *testing.T) {
	const checkout, home = "/home/u/repo", "/home/u/.catena"
	const copied = home + "/sessions/s/worktrees/r/copy/repo"
	policy, problems := policies.Parse("p.json", []byte(`{"rules": [
		{"match": "local_fs.*", "path": ["private/**", "/home/u/repo/fixed"], "action": "deny"},
		{"match": "local_fs.*", "action": "allow"},
		{"match": "local_shell.*", "command": ["cat *", "echo *", "make", "cd *", "git *"], "action": "allow"}]}`))
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	saved := policies.SavedRule{Folder: checkout, Rule: policies.Rule{Match: "local_shell.*", Command: []string{"./test.sh"}, Action: policies.Allow}}
	policy = policy.In(policies.Context{Home: home, UserHome: "/home/u", Root: checkout, Saved: []policies.SavedRule{saved}}).
		InWorktree(policies.Worktree{Copy: copied, Checkout: checkout})

	for name, want := range map[string]policies.Action{
		"main.go": policies.Allow, "private/key": policies.Deny, "fixed": policies.Deny, ".git/config": policies.Approve,
	} {
		call := policies.Call{Toolset: "local_fs", Tool: "write_file", Args: map[string]any{"path": name}, Root: copied, Path: copied + "/" + name}
		if got := policy.Decide(call); got.Action != want {
			t.Errorf("writing %s: got %+v, want %s", name, got, want)
		}
	}
	for line, want := range map[string]policies.Action{
		"echo x > main.go": policies.Allow, "cat " + copied + "/main.go": policies.Allow, "./test.sh": policies.Allow,
		"cat private/key": policies.Deny, "cat ../../../../../../local.db": policies.Approve,
		"echo x > " + checkout + "/main.go": policies.Deny, "cd " + checkout + " && make": policies.Deny, "git -C " + checkout + " commit": policies.Deny,
	} {
		call := policies.Call{Toolset: "local_shell", Tool: "local_shell", Args: map[string]any{"command": line}, Root: copied, Path: copied, Command: line}
		if got := policy.Decide(call); got.Action != want {
			t.Errorf("%s: got %+v, want %s", line, got, want)
		}
	}
}
