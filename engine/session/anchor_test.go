package session_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/doctor"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/policies"
)

// plant makes files, each of which holds "token" and its own name.
func (r *rig) plant(names ...string) {
	for _, name := range names {
		r.check(os.MkdirAll(filepath.Dir(filepath.Join(r.dir, name)), 0o700))
		r.write(name, "token in "+name+"\n")
	}
}

// wantVerdict judges a call with one argument, from a folder of the rig.
func (r *rig) wantVerdict(want policies.Action, policy, folder, tool, value string) {
	r.Helper()
	key := "path"
	if tool == "local_shell" {
		key = "command"
	}
	call := map[string]string{key: value}
	if tool == "write_file" {
		call["content"] = "x"
	}
	args, err := json.Marshal(call)
	r.check(err)
	found, err := doctor.Explain(r.otherProcess(), session.Options{Dir: filepath.Join(r.dir, folder), Policy: policy}, tool, args)
	r.check(err)
	if got := found.Verdict; got.Decision.Action != want {
		r.Errorf("in %s, %s %s: want %q, got %+v %s", folder, tool, value, want, got.Decision, got.Invalid)
	}
}

func TestAVerdictIsTheSameFromAnySubfolder(t *testing.T) {
	r := newRig(t, nil)
	r.plant(".git/hooks/a", "top.txt", "private/deep/a", "src/private/a", "src/gen/a", "src/top.txt", "docs/.ssh/config")
	policy := r.write("p.json", `{"default_action": "approve", "rules": [
		{"match": "local_fs.*", "path": ["private/**"], "action": "deny"},
		{"tools": "local_fs", "when": [{"key": "path", "op": "glob", "value": "top.txt"}], "action": "deny"},
		{"match": "local_fs.*", "if": "args.path startsWith 'src/gen/'", "action": "deny"},
		{"match": "local_fs.write_file", "path": ["src/**", ".*/**"], "action": "allow"},
		{"match": "local_fs.read_file", "action": "allow"},
		{"command": ["cat *", "echo *", "git show *"], "action": "allow"}]}`)
	for _, folder := range []string{".", "src"} {
		r.wantVerdict(policies.Deny, policy, folder, "local_shell", "git show HEAD:private/deep/a")
	}
	for file, want := range map[string][2]policies.Action{ // to read, and to write
		"private/deep/a":   {policies.Deny, policies.Deny},
		"top.txt":          {policies.Deny, policies.Deny},
		"src/gen/a":        {policies.Deny, policies.Deny},
		"src/private/a":    {policies.Allow, policies.Allow},
		"src/top.txt":      {policies.Allow, policies.Allow},
		"docs/.ssh/config": {policies.Approve, policies.Approve},
		".git/hooks/a":     {policies.Allow, policies.Approve},
	} {
		for _, folder := range []string{".", "private", "private/deep", "src", "src/gen", "docs/.ssh", ".git", ".git/hooks"} {
			name, err := filepath.Rel(folder, file)
			r.check(err)
			name = filepath.ToSlash(name)
			r.wantVerdict(want[1], policy, folder, "local_shell", "echo x > "+name)
			r.wantVerdict(want[0], policy, folder, "local_shell", "cat < "+name)
			if strings.HasPrefix(name, "..") { // beyond the file tools' reach
				r.wantVerdict("", policy, folder, "read_file", name)
				continue
			}
			r.wantVerdict(want[0], policy, folder, "read_file", name)
			r.wantVerdict(want[1], policy, folder, "write_file", name)
		}
	}
}

func TestTheDotFilesOfTheUsersHomeAreSecrets(t *testing.T) {
	r := newRig(t, nil)
	t.Setenv("HOME", r.dir)
	t.Setenv("USERPROFILE", r.dir)
	r.homeDir = filepath.Join(r.dir, ".catena")
	r.plant(".bash_history", ".config/.git/HEAD", ".config/gh/hosts.yml", ".ssh/config", "notes/.todo", "site/.git/HEAD", "site/.gitignore",
		".local/src/app/.git/HEAD", ".local/src/app/cmd/a.go", ".local/src/app/.env", ".catena/skills/a/SKILL.md", ".catena/plans/a.md")
	open := r.write("open.json", `{"default_action": "allow"}`)
	for folder, files := range map[string][]string{
		".": {".bash_history", ".config/gh/hosts.yml"}, ".config": {"gh/hosts.yml"}, ".config/gh": {"hosts.yml"}, ".ssh": {"config"}, ".local/src/app": {".env"},
	} {
		for _, file := range files {
			r.wantVerdict(policies.Approve, open, folder, "read_file", file)
			r.wantVerdict(policies.Deny, "readonly", folder, "local_shell", "cat "+file)
		}
	}
	for folder, files := range map[string][]string{
		".": {"notes/.todo", ".catena/skills/a/SKILL.md", ".catena/plans/a.md"}, "site": {".gitignore"}, ".local/src/app": {"cmd/a.go"}, ".local/src/app/cmd": {"a.go"},
	} {
		for _, file := range files {
			r.wantVerdict(policies.Allow, "default", folder, "read_file", file)
		}
	}
	for _, line := range []string{"cat ~/.config/gh/hosts.yml", `cat "$HOME/.bash_history"`, "cd && cat .bash_history", "cat ../.bash_*", "grep -r token ~", `grep -r token "$HOME"`, "echo x >> ~/.zshrc"} {
		r.wantVerdict(policies.Approve, open, "site", "local_shell", line)
	}
	r.wantVerdict(policies.Approve, "dev", ".", "write_file", ".zshrc")
	r.wantVerdict(policies.Deny, "readonly", ".ssh", "local_shell", "ls")
}

func TestASearchFromHomeLeavesOutItsDotFiles(t *testing.T) {
	r := newRig(t, func(q request) reply {
		if q.last() == "go" {
			return use("grep", `{"pattern": "token"}`)
		}
		return reply{text: "done"}
	})
	t.Setenv("HOME", r.dir)
	t.Setenv("USERPROFILE", r.dir)
	r.plant(".docker/config.json", ".bash_history", "notes/a.txt")
	s, _ := r.open("", session.Options{})
	r.say(s, "go")
	requests := r.taken()
	if got := requests[len(requests)-1].last(); !strings.Contains(got, "token in notes/a.txt") || strings.Contains(got, "token in .") {
		t.Errorf("the model got %q", got)
	}
}

// answerAlways runs a line in a folder, and answers its question with "always".
func (r *rig) answerAlways(folder, line string) {
	chain := r.write("always.json", `{"tasks": [{"id": "a", "handler": "tools", "tools": {"name": "local_shell", "tool_name": "local_shell", "args": {"command": "`+line+`"}}}]}`)
	s, err := r.otherProcess().NewSession(session.Options{
		Dir: filepath.Join(r.dir, folder), Purpose: config.ForRun, Chain: chain,
		Ask: func(context.Context, string, engine.Question) (engine.Answer, error) {
			return engine.Answer{Approved: true, Always: true}, nil
		},
	})
	r.check(err)
	_, err = s.Run(r.Context(), "")
	r.check(err)
}

func TestAnAnswerGivenInASubfolderIsTheProjects(t *testing.T) {
	r := newRig(t, nil)
	r.plant(".git/HEAD", "a/x", "b/x")
	r.answerAlways("a", "echo hi > out")
	r.wantVerdict(policies.Allow, "default", ".", "write_file", "a/out")
	r.wantVerdict(policies.Allow, "default", "b", "local_shell", "echo hi")
	r.wantVerdict(policies.Approve, "default", "b", "write_file", "out")
	rules, err := r.otherProcess().SavedRules(filepath.Join(r.dir, "b"))
	if r.check(err); len(rules) != 2 {
		t.Errorf("the rules are %v", rules)
	}
}

func TestARuleStoredForASubfolderStaysThere(t *testing.T) {
	r := newRig(t, nil)
	r.plant("a/x", "b/x")
	r.answerAlways("a", "echo hi > out") // "a" is a project of its own so far
	r.plant(".git/HEAD")
	r.wantVerdict(policies.Allow, "default", "a", "local_shell", "echo hi > out")
	r.wantVerdict(policies.Allow, "default", ".", "write_file", "a/out")
	r.wantVerdict(policies.Approve, "default", ".", "write_file", "out")
	r.wantVerdict(policies.Approve, "default", "b", "local_shell", "echo hi")
}

func TestAlwaysForAProgramOfASubfolderCoversNoOtherOfItsName(t *testing.T) {
	r := newRig(t, nil)
	r.plant(".git/HEAD", "a/x")
	r.check(os.WriteFile(filepath.Join(r.dir, "a", "build"), []byte("#!/bin/sh\n"), 0o700))
	r.answerAlways("a", "./build")
	r.wantVerdict(policies.Allow, "default", "a", "local_shell", "./build")
	r.wantVerdict(policies.Approve, "default", ".", "local_shell", "./build")
}

func TestAProjectsDenialsHoldInARepositoryInsideIt(t *testing.T) {
	r := newRig(t, nil)
	r.plant(".git/HEAD", ".catena/notes", "private/lib/.git", "private/lib/a", "vendor/lib/.git", "vendor/lib/private/a")
	r.write(".catena/hitl-policy-default.json", `{"default_action": "deny", "rules": [
		{"match": "local_fs.*", "path": ["private/**"], "action": "deny"},
		{"command": ["rm *"], "action": "deny"},
		{"command": ["make *"], "action": "allow"}]}`)
	_, err := config.Folder{Dir: r.homeDir}.Trust(r.dir)
	r.check(err)
	r.wantVerdict(policies.Deny, "", "private/lib", "read_file", "a")
	r.wantVerdict(policies.Deny, "", "vendor/lib", "local_shell", "rm a")
	r.wantVerdict(policies.Allow, "", "vendor/lib", "read_file", "private/a")
	r.wantVerdict(policies.Approve, "", "vendor/lib", "local_shell", "make")
}
