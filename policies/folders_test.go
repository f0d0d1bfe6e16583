package policies

import (
	"path/filepath"
	"testing"
)

var library = filepath.Join(filepath.Dir(root), "lib")

func inLibrary(tool, name string) Call { return onFile(tool, "../lib/"+name, "../lib/"+name) }

func TestRulesAndTheFloorHoldInAnAddedFolder(t *testing.T) {
	alone := withRules(t, Approve,
		paths(Deny, "*", "private/**"),
		ruleFor(Deny, "local_fs.write_file", "path", "glob", "vendor/**"),
		`{"match": "local_fs.write_file", "if": "path == 'go.sum'", "action": "deny"}`,
		paths(Allow, "write_file", "docs/**"),
		ruleFor(Allow, "local_fs.read_file"),
		commands(Allow, "cat *"))
	policy := alone.In(Context{Folders: []string{library}})

	expect(t, policy, Deny, inLibrary("read_file", "private/a"), inLibrary("write_file", "vendor/a"), inLibrary("write_file", "go.sum"), run("cat ../lib/private/a"))
	expect(t, policy, Approve, inLibrary("read_file", ".env"), inLibrary("write_file", "docs/.git/config"), inLibrary("write_file", "a"))
	expect(t, policy, Allow, inLibrary("write_file", "docs/a"), run("cat ../lib/a > ../lib/docs/a"))
	expect(t, alone, Approve, inLibrary("write_file", "docs/a"))
	expect(t, policy, Approve, write("../library/docs/a"))
	if policy.MayReveal(root, filepath.Join(library, "private/a")) || !policy.MayReveal(root, filepath.Join(library, "a")) {
		t.Error("a search must leave out private/a alone")
	}
}

func TestAnAnswerIsForOneFileAndNotItsNamesakeInAnotherFolder(t *testing.T) {
	here, there := write("a"), inLibrary("write_file", "a")
	for _, calls := range [][2]Call{{here, there}, {there, here}} {
		context := Context{Folders: []string{library}}
		policy := withRules(t, Approve)
		for _, rule := range policy.In(context).Remember(calls[0]) {
			rule.Action = Allow
			context.Saved = append(context.Saved, SavedRule{Rule: rule, Folder: root})
		}
		expect(t, policy.In(context), Allow, calls[0])
		expect(t, policy.In(context), Approve, calls[1])
	}
}
