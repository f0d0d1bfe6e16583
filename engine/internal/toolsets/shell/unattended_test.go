//go:build unix

package shell

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/tools"
)

func TestACommandOpensNoEditorOrPager(t *testing.T) {
	t.Setenv("EDITOR", "vi")
	t.Setenv("GIT_PAGER", "less")
	env, jobs := newEnv(t), &Jobs{}
	defer jobs.Close()
	env.Jobs = jobs
	for _, background := range []string{"false", "true"} {
		got, err := run(t.Context(), t, env, byModel(`{"command":"echo $EDITOR $GIT_EDITOR $GIT_PAGER","background":`+background+`}`))
		if err != nil || got.Stdout != "true true cat\n" {
			t.Errorf("background %s: got %+v, %v", background, got, err)
		}
	}
}

type colourTerminal struct{ env []string }

func (c *colourTerminal) Execute(_ context.Context, cmd tools.Command) (tools.Exit, error) {
	c.env = cmd.Env
	_, err := io.WriteString(cmd.Output, "\x1b[32mok\x1b[0m")
	return tools.Exit{}, err
}

func TestTheEditorsTerminalIsUnattendedToo(t *testing.T) {
	env, terminal := newEnv(t), &colourTerminal{}
	env.Workspace.Terminal = terminal
	got, err := run(t.Context(), t, env, byModel(`{"command":"git commit"}`))
	if err != nil || got.Stdout != "ok" || !slices.Contains(terminal.env, "GIT_EDITOR=true") {
		t.Errorf("got %+v, %v, with %v", got, err, terminal.env)
	}
}

func TestOnlyAModelsProgressBarsAreCollapsed(t *testing.T) {
	const bars = `{"command":"printf '\\r%s' $(seq 9000); printf '\\nwarning\\n'; printf '\\r%s' $(seq 9000)"}`
	got, err := run(t.Context(), t, newEnv(t), byModel(bars))
	if err != nil || got.Truncated || !strings.HasPrefix(got.Stdout, "9000\nwarning\n9000\n[Overwritten") {
		t.Errorf("a model got %.200q, %v", got.Stdout, err)
	}
	got, err = run(t.Context(), t, newEnv(t), tools.Call{Args: []byte(bars)})
	if err != nil || strings.Count(got.Stdout, "\r") != 18000 {
		t.Errorf("a task got %.200q, %v", got.Stdout, err)
	}
	env, jobs := newEnv(t), &Jobs{}
	defer jobs.Close()
	env.Jobs = jobs
	got, err = run(t.Context(), t, env, byModel(`{"command":"printf '\\033[1mup\\033[0m'","background":true}`))
	if err != nil || got.Stdout != "up" {
		t.Errorf("in the background a model got %q, %v", got.Stdout, err)
	}
}
