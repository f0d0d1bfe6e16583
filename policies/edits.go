package policies

import (
	"path"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

// sparesEdit reports whether [Call.Edits] answers a finding's question. That holds for
// a file tool's edit in the project, and only where the policy asks about all such calls alike.
// A file that may not be read freely still asks, since an edit's outcome tells of its content.
func (p *Policy) sparesEdit(s *subject, f finding) bool {
	isEdit := s.call.Edits && schemas.CanonicalToolset(s.call.Toolset) == schemas.FilesToolset && isWrite(s.tool)
	if !isEdit || f.Action != Approve || f.narrow || f.PersonOnly || s.real.rel == "" {
		return false
	}
	if isRunByOthers(s.real.rel) || isRunByOthers(s.written.rel) {
		return false
	}
	reading := p.judge(fileSubject(s.call, "read_file", s.real.onDisk, ""))
	return reading.Action == Allow || reading.Action == Approve && !reading.narrow
}

// isRunByOthers reports whether a file names programs that git, a CI service, an editor or
// another agent start by themselves. An unasked edit of one would be an unasked command.
func isRunByOthers(name string) bool {
	name = strings.ToLower(name)
	if isHookName(strings.TrimSuffix(path.Base(name), ".sh")) {
		return true
	}
	name = "/" + name + "/"
	return slices.ContainsFunc([]string{
		".husky", ".githooks", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml",
		".zed", ".vscode", ".idea", ".claude/settings.json", ".claude/settings.local.json", ".claude/hooks",
		".github/workflows", ".github/actions", ".gitlab-ci.yml", ".circleci", ".devcontainer", ".devcontainer.json",
		".cursor/mcp.json", ".cursor/hooks.json", ".gemini/settings.json", "opencode.json", "opencode.jsonc", ".opencode",
	}, func(part string) bool { return strings.Contains(name, "/"+part+"/") })
}

// isHookName knows the hooks that git runs in a working copy by name, since core.hooksPath or a link can put them in any folder.
func isHookName(name string) bool {
	return slices.Contains([]string{
		"applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit", "prepare-commit-msg",
		"commit-msg", "post-commit", "pre-rebase", "post-checkout", "post-merge", "pre-push", "reference-transaction",
		"pre-auto-gc", "post-rewrite", "sendemail-validate", "fsmonitor-watchman", "post-index-change",
	}, name)
}
