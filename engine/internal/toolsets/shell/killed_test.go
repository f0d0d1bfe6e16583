//go:build unix

package shell

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine/tools"
)

func TestAnEndThatLooksLikeAStopIsVoidOnceCatenaStops(t *testing.T) {
	stopping, stop := context.WithCancel(t.Context())
	stop()
	env := newEnv(t)
	env.Stopping = stopping.Done()
	for command, killed := range map[string]bool{
		"kill -TERM $$": true, "kill -KILL $$": true, "sh -c 'kill -TERM $$'; exit $?": true, "exit 130": true,
		"true": false, "exit 3": false, "kill -USR1 $$": false,
	} {
		got, err := run(t.Context(), t, env, byModel(`{"command":"echo so far; `+command+`"}`))
		if errors.Is(err, tools.ErrKilled) != killed || (got.Error == "cancelled") != killed || got.Stdout != "so far\n" {
			t.Errorf("%s: got %+v, %v", command, got, err)
		}
	}
	if _, err := (tool{}).Run(t.Context(), withJobs(t, env), byModel(`{"command":"kill $$","background":true}`)); !errors.Is(err, tools.ErrKilled) {
		t.Errorf("a job gave %v", err)
	}
}

func withJobs(t *testing.T, env *tools.Env) *tools.Env {
	jobs := &Jobs{}
	t.Cleanup(jobs.Close)
	env.Jobs = jobs
	return env
}

func TestACommandsFolderIsNeverATilde(t *testing.T) {
	env, home := newEnv(t), newEnv(t).Dir
	t.Setenv("HOME", home)
	if err := os.Mkdir(filepath.Join(env.Dir, "~"), 0o700); err != nil {
		t.Fatal(err)
	}
	if got, err := run(t.Context(), t, env, byModel(`{"command":"pwd","cwd":"~"}`)); err != nil || got.Stdout != home+"\n" {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := (tool{}).Describe(env, byModel(`{"command":"pwd","cwd":"~root"}`)); err == nil || !strings.Contains(err.Error(), "only ~/ is expanded") {
		t.Errorf("got %v", err)
	}
}
