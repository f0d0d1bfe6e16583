package policies

import (
	"path/filepath"
	"testing"
)

func TestAnotherFilesDenialsAndQuestionsApplyAndItsAllowsDoNot(t *testing.T) {
	other := withRules(t, Deny,
		`{"match": "local_shell.*", "command": ["make *", "rm -i *"], "action": "allow"}`,
		`{"match": "local_shell.*", "command": ["git *"], "action": "approve"}`,
		`{"match": "local_shell.*", "command": ["rm *", "git push *"], "action": "deny"}`,
		`{"match": "local_fs.write_file", "path": ["vendor/**"], "action": "deny"}`,
		`{"match": "local_fs.read_file", "path": ["private/**"], "action": "approve"}`)
	base := withRules(t, Allow, `{"match": "local_shell.*", "command": ["make *"], "action": "approve"}`)
	policy := base.RestrictedBy(other)

	expect(t, policy, Allow, run("ls"), onFile("read_file", "a", "a"))
	expect(t, policy, Approve, run("make"), run("git log"), run("cat private/a"), onFile("read_file_range", "private/a", "private/a"))
	expect(t, policy, Deny, run("rm -i x"), run("git push"), onFile("edit_file", "vendor/a", "vendor/a"))
	expect(t, base, Allow, run("rm x"))
	if policy.MayReveal(root, filepath.Join(root, "private/a")) || !policy.MayReveal(root, filepath.Join(root, "a")) {
		t.Error("a search must leave out private/a alone")
	}
	if policy.Remember(run("rm x")) != nil || len(policy.Remember(run("git log"))) != 1 {
		t.Error(`"always" is for the question and not for the denial`)
	}

	saved := policy.In(Context{Saved: []SavedRule{{Rule: Rule{Match: "local_shell.*", Command: []string{"git *"}, Action: Allow}}}})
	expect(t, saved, Allow, run("git log"))
	expect(t, saved, Deny, run("git push"))
}

func TestAnotherFilesComputeOnlyNarrows(t *testing.T) {
	base := mustParse(t, `{"compute": {"maxTokens": 2e6, "modelAllowlist": ["a", "b"], "maxTurns": 1, "onExhausted": "finish_stuck"}}`)
	other := mustParse(t, `{"compute": {"maxTokens": 9000000, "maxToolCalls": 40, "modelAllowlist": ["b", "c"], "backendAllowlist": []}}`)
	got := base.RestrictedBy(other).Compute()
	if got.MaxTokens != 2_000_000 || got.MaxToolCalls != 40 || len(got.Backends) != 0 {
		t.Errorf("%+v", got)
	}
	if lists := got.Models; len(lists) != 2 || lists[0].Names[0] != "a" || lists[1].Names[1] != "c" || lists[1].Rule.File != "p.json" {
		t.Errorf("the models' lists are %+v", lists)
	}
}

func TestAComputeKeyThatBindsNothingGetsAWarning(t *testing.T) {
	policy, found := Parse("p.json", []byte(`{"compute": {"maxTurns": 40, "onExhausted": "pause"}}`))
	if policy == nil || len(found) != 2 {
		t.Fatal(found)
	}
}

func TestAPolicyHeldToAnotherIsNeverLooserThanEither(t *testing.T) {
	earlier := withRules(t, Deny, commands(Allow, "ls", "make"), paths(Allow, "read_file", "src/**"))
	policy := withRules(t, Allow, commands(Approve, "make")).HeldTo(earlier).In(Context{})
	expect(t, policy, Allow, run("ls"), read("src/a"))
	expect(t, policy, Approve, run("make"))
	expect(t, policy, Deny, run("pwd"), read("a"))
	if policy.MayReveal(root, filepath.Join(root, "a")) || !policy.MayReveal(root, filepath.Join(root, "src/a")) {
		t.Error("a search must show src/a alone")
	}
}
