//go:build unix

package shell

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/catena/catena/engine/tools"
)

func TestPipefailSeesEachPartInAnyShell(t *testing.T) {
	for _, c := range []struct {
		line, stdout string
		code         int
	}{
		{`echo a | tr a b | tr b c`, "c\n", 0},
		{`(echo a; exit 3) | cat | cat`, "a\n", 3},
		{`echo a | (cat; exit 3) | cat`, "a\n", 3},
		{`exit 3 | exit 4`, "", 4},
		{`false | cat || echo handled`, "handled\n", 0},
		{`! false | cat`, "", 0},
		{`true && false 2>&1 | cat # a comment`, "", 1},
		{`(set -e; false; echo on) | cat`, "", 1},
		{`x=$(false | cat)`, "", 1},
		{`echo 'a | b' "|"`, "a | b |\n", 0},
		{"cat <<END | tr a b\na\nEND\necho c", "b\nc\n", 0},
		{`sh -c 'echo a; false | cat'`, "a\n", 1},
		{`env X=1 /bin/sh -ec "echo 'a' | false | cat"`, "", 1},
	} {
		script, err := withPipefail(c.line)
		if err != nil {
			t.Fatal(err)
		}
		for _, shell := range []string{"sh", findShell()} {
			cmd := exec.CommandContext(t.Context(), shell, "-c", script)
			if out, _ := cmd.Output(); string(out) != c.stdout || cmd.ProcessState.ExitCode() != c.code {
				t.Errorf("%s in %s gave %q and %d, as\n%s", c.line, shell, out, cmd.ProcessState.ExitCode(), script)
			}
		}
	}
}

func TestPipefailLeavesTheLineThatIsShownAndJudged(t *testing.T) {
	call := tools.Call{Args: []byte(`{"command": "false | cat", "pipefail": true}`)}
	action, err := tool{}.Describe(newEnv(t), call)
	if err != nil || action.Command != "false | cat" {
		t.Errorf("described as %+v, %v", action, err)
	}
	if got, err := run(t.Context(), t, newEnv(t), call); err != nil || got.ExitCode != 1 || got.Command != "false | cat" {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := withPipefail("a | '"); err == nil || !strings.Contains(err.Error(), "quote") {
		t.Errorf("a broken line: %v", err)
	}
}
