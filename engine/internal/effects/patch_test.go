package effects

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
)

func editOf(name string) string {
	return fmt.Sprintf("--- a/%[1]s\n+++ b/%[1]s\n@@ -1 +1 @@\n-KEY\n+new\n", name)
}

func renameOf(from, to string) string {
	return fmt.Sprintf("diff --git a/%[1]s b/%[2]s\nsimilarity index 100%%\nrename from %[1]s\nrename to %[2]s\n", from, to)
}

// patchCall changes src/a.go too, which no case has a rule against.
func patchCall(diff string) tools.Call {
	return toolCall("local_fs.apply_patch", "diff", editOf("src/a.go")+diff)
}

func TestThePolicyJudgesEveryFileOfADiff(t *testing.T) {
	rules := func(fallback, list string) string {
		return fmt.Sprintf(`{"version": 1, "default_action": %q, "rules": [%s]}`, fallback, list)
	}
	rule := func(tool, path, action string) string {
		return fmt.Sprintf(`{"match": "local_fs.%s", "path": [%q], "action": %q}`, tool, path, action)
	}
	const allowPatches = `{"match": "local_fs.apply_patch", "action": "allow"}`
	const linkToSecret = "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+.env\n\\ No newline at end of file\n"
	notes := editOf("notes.txt")
	for _, c := range []struct {
		policy, diff string
		want         policies.Action
	}{
		{"default", notes, policies.Approve},
		{"dev", notes, policies.Allow},
		{"readonly", notes, policies.Deny},
		{"dev", renameOf("notes.txt", ".git/hooks/pre-commit"), policies.Approve},
		{"dev", renameOf(".env", "public.txt"), policies.Approve},
		{"dev", linkToSecret, policies.Approve},
		{rules("allow", rule("write_file", "notes.txt", "deny")), notes, policies.Deny},
		{rules("allow", rule("edit_file", "notes.txt", "deny")), notes, policies.Deny},
		{rules("allow", rule("apply_patch", "notes.txt", "approve")), notes, policies.Approve},
		{rules("allow", rule("write_file", "notes.txt", "deny")), renameOf("notes.txt", "moved"), policies.Deny},
		{rules("allow", rule("write_file", "moved", "deny")), renameOf("notes.txt", "moved"), policies.Deny},
		{rules("allow", rule("read_file", "notes.txt", "deny")), renameOf("notes.txt", "moved"), policies.Deny},
		{rules("allow", rule("write_file", ".env", "deny")), editOf("alias"), policies.Deny},
		{rules("allow", `{"match": "local_fs.write_file", "if": "args.path == 'notes.txt'", "action": "deny"}`), notes, policies.Deny},
		{rules("approve", rule("write_file", "src/**", "allow")), "", policies.Allow},
		{rules("approve", rule("write_file", "src/**", "allow")), notes, policies.Approve},
		{rules("deny", allowPatches), notes, policies.Allow},
		{rules("deny", allowPatches+","+rule("write_file", "notes.txt", "deny")), notes, policies.Deny},
	} {
		verdict := toolboxUnder(t, c.policy).Verdict(t.Context(), "", patchCall(c.diff))
		if verdict.Decision.Action != c.want {
			t.Errorf("under %s,\n%sgot %+v %s, want %s", c.policy, c.diff, verdict.Decision, verdict.Invalid, c.want)
		}
	}

	box := toolboxUnder(t, "dev")
	untrusted, _ := policies.Parse("p.json", []byte(rules("allow", rule("edit_file", "notes.txt", "deny"))))
	box.Policy = box.Policy.RestrictedBy(untrusted)
	if got := box.Verdict(t.Context(), "", patchCall(notes)).Decision; got.Action != policies.Deny {
		t.Errorf("with an untrusted project's rule: %+v", got)
	}
	box = toolboxUnder(t, "dev")
	box.PlanFile = filepath.Join(box.Env.Root, "notes.txt")
	if got := box.Verdict(t.Context(), "", patchCall(notes)).Decision; got.Action != policies.Deny {
		t.Errorf("in plan mode: %+v", got)
	}
	if got := toolboxUnder(t, "default").Verdict(t.Context(), "", patchCall(notes)).Always; len(got) != 2 {
		t.Errorf(`"always" would save %v, not a rule for each file`, got)
	}
}

func TestADiffIsHeldToTheFilesThatWereJudged(t *testing.T) {
	box := toolboxUnder(t, "dev")
	call := patchCall(editOf("notes.txt"))
	verdict := box.Verdict(t.Context(), "", call)
	notes := filepath.Join(box.Env.Root, "notes.txt")
	if err := os.Remove(notes); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("tls.key", notes); err != nil {
		t.Fatal(err)
	}
	verdict.Action.Change = nil
	if result := box.Run(t.Context(), "", call, verdict.Action, func(string) {}); result.Outcome != engine.Failed {
		t.Errorf("got %+v", result)
	}
}
