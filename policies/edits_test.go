package policies

import "testing"

func TestAllowingEditsStillAsksAboutWhatOtherProgramsRun(t *testing.T) {
	for name, want := range map[string]Action{
		".husky/pre-commit": Approve, "web/.HUSKY/pre-push": Approve, ".pre-commit-config.yaml": Approve,
		".zed/settings.json": Approve, ".vscode/tasks.json": Approve, ".claude/settings.json": Approve,
		"tools/git/pre-commit": Approve, "scripts/pre-push.sh": Approve, ".github/workflows/ci.yml": Approve, ".gitlab-ci.yml": Approve,
		"docs/pre-commit.md": Allow, ".github/CONTRIBUTING.md": Allow,
		"main.go": Allow, "docs/a.husky": Allow, "settings.json": Allow, ".claude/notes.md": Allow,
	} {
		call := write(name)
		call.Edits = true
		expect(t, withRules(t, Approve), want, call)
	}
}
