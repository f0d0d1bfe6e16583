//go:build unix

package shell

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/catena/catena/engine/tools"
)

// judge describes each line, which runs nothing.
func judge(t *testing.T, env *tools.Env, limits []tools.Limits, allowed bool, lines ...string) {
	t.Helper()
	for _, line := range lines {
		args, _ := json.Marshal(map[string]string{"command": line})
		if _, err := (tool{}).Describe(env, tools.Call{Args: args, Limits: limits}); (err == nil) != allowed {
			t.Errorf("%v: %q gave %v", limits, line, err)
		}
	}
}

var linesWithTouch = []string{
	"touch x", "ls && touch x", "ls; /bin/touch x", "ls | touch x", "ls\ntouch x", "echo $(touch x)", "echo \"`touch x`\"",
	"(touch x)", "ls <(touch x)", `t\ou"c"'h' x`, "A=1 touch x", "env A=1 touch x", "env -u ls touch x", "ls | xargs touch",
	"sh -c 'ls; touch x'", "sh -ec 'touch x'", "eval touch x", `find . -exec touch {} \;`, "ls <<E\n$(touch x)\nE",
	"uv run touch x", "git rebase -x touch", "ls() { touch x; }; ls", "if ls; then touch x; fi", "touch x\n'", "echo ${A:-$(touch x)}",
}

func TestADeniedCommandIsFoundAnywhereInALine(t *testing.T) {
	limits := []tools.Limits{{"_denied_commands": "dd"}, {"_denied_commands": "su, touch"}}
	judge(t, newEnv(t), limits, false, linesWithTouch...)
	judge(t, newEnv(t), limits, true, "echo touch", "echo 'a; touch x'", "command -v touch", "echo $((1+2))")
}

func TestAnAllowListRefusesWhatCannotBeKnown(t *testing.T) {
	env := newEnv(t)
	limits := []tools.Limits{{"_allowed_commands": "ls,echo,env,sh,xargs,find,eval,export,cat"}, {"_allowed_commands": "ls,echo,env,sh,xargs,find,eval,export"}}
	judge(t, env, limits, false, linesWithTouch...)
	judge(t, env, limits, false, "cat x", "./ls", "$CMD", "l?", "{ls,x}", "PATH=. ls", "export PATH=.; ls", "env PATH=. ls",
		`sh -c "$X"`, "echo x | sh", "echo x | xargs env", "echo $((X))", "echo ${X@P}", "for PATH in .; do ls; done")
	ls, _ := exec.LookPath("ls")
	judge(t, env, limits, true, "ls *.go | xargs echo", `A=1 echo "$HOME" $(ls) 2>&1`, "sh -c 'ls && echo'", ls, `find . -exec ls {} +`)
}

func TestAllowedDirHoldsThePrograms(t *testing.T) {
	env := newEnv(t)
	bin := filepath.Join(env.Root, "bin")
	ls, _ := exec.LookPath("ls")
	if os.Mkdir(bin, 0o755) != nil || os.WriteFile(bin+"/tool", nil, 0o755) != nil || os.Symlink(ls, bin+"/link") != nil {
		t.Fatal("cannot set up")
	}
	limits := []tools.Limits{{"_allowed_dir": "bin"}}
	judge(t, env, limits, true, "bin/tool | ./bin/tool")
	judge(t, env, limits, false, "ls", "bin/tool; ls", "bin/link", "bin/gone", "env -C /tmp bin/tool")
}

// The policy's tests run these lines in Bash, where they start zap in roundabout ways.
func TestNoRoundaboutLineGetsPastEitherList(t *testing.T) {
	var lines []string
	if data, err := os.ReadFile("../../../../policies/testdata/bash_lines.json"); err != nil || json.Unmarshal(data, &lines) != nil {
		t.Fatalf("cannot read the lines: %v", err)
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return !startsZap(t, line) })
	if len(lines) == 0 {
		t.Skip("no Bash")
	}
	const allButZap = ":,.,[,alias,builtin,cat,command,compgen,declare,echo,env,eval,exec,find,jobs,l,let,mapfile,nice,printf,read,set,sh,shopt,test,time,trap,wait,xargs"
	judge(t, newEnv(t), []tools.Limits{{"_denied_commands": "zap"}}, false, lines...)
	judge(t, newEnv(t), []tools.Limits{{"_allowed_commands": allButZap}}, false, lines...)
}

func startsZap(t *testing.T, line string) bool {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "zap"), []byte("#!/bin/sh\n: > ran\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "bash", "-c", "--", line)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + dir + ":/usr/bin:/bin"}
	_, _ = cmd.CombinedOutput() // many of them fail, after the program has run
	return os.Remove(filepath.Join(dir, "ran")) == nil
}

func TestEverydayLinesPassTheLists(t *testing.T) {
	judge(t, newEnv(t), []tools.Limits{{"_allowed_commands": "go,git,cd,tail,timeout,echo,[", "_denied_commands": "rm"}}, true,
		"cd sub && GOFLAGS=-v go test ./... 2>&1 | tail -5", `git -C sub commit -m "rm $(echo it)"`, "timeout -k 1 5 go vet",
		`for f in *.go; do [ -f "$f" ] && echo "$f"; done`, "git commit -F - <<'E'\nrm $(x)\nE")
}
