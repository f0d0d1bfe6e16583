//go:build unix

package shell

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/catena/catena/engine/tools"
)

func newEnv(t *testing.T) *tools.Env {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return &tools.Env{Root: dir, Dir: dir}
}

func byModel(args string) tools.Call { return tools.Call{ID: "call_1", Args: []byte(args)} }

func run(ctx context.Context, t *testing.T, env *tools.Env, call tools.Call) (tools.CommandResult, error) {
	t.Helper()
	result, err := tool{}.Run(ctx, env, call)
	var report tools.CommandResult
	if json.Unmarshal([]byte(result.Text), &report) != nil || result.Format != tools.CommandJSON {
		t.Fatalf("%s: got %+v, %v", call.Args, result, err)
	}
	if call.MaxBytes > 0 && len(result.Text) > call.MaxBytes {
		t.Errorf("%d bytes in a room of %d", len(result.Text), call.MaxBytes)
	}
	return report, err
}

func TestALineAndAProgramRunAsDescribed(t *testing.T) {
	for args, want := range map[string][2]string{
		`{"command":"echo a | tr a b","args":[]}`:                  {"echo a | tr a b", "b\n"},
		`{"command":"echo","args":["$HOME;","it's","","--a=b",7]}`: {`echo '$HOME;' 'it'\''s' '' --a=b 7`, "$HOME; it's  --a=b 7\n"},
		`{"command":"echo","args":"'a  b' \"*\" c\\ d"}`:           {`echo 'a  b' '*' 'c d'`, "a  b * c d\n"},
		`{"command":"echo","args":"[\"a b\"]","timeout":60}`:       {`echo 'a b'`, "a b\n"},
		`{"command":"echo","args":"a && echo b","shell":true}`:     {"echo a && echo b", "a\nb\n"},
		`{"command":"cat","timeout":"60s"}`:                        {"cat", ""},
		`{"command":"cat","stdin":"given"}`:                        {"cat", "given"},
	} {
		env := newEnv(t)
		action, err := tool{}.Describe(env, byModel(args))
		if err != nil || action.Command != want[0] || action.Title != "local_shell: "+want[0] || action.Path != env.Dir {
			t.Errorf("%s: described as %+v, %v", args, action, err)
		}
		if got, err := run(t.Context(), t, env, byModel(args)); err != nil || !got.Success || got.Stdout != want[1] {
			t.Errorf("%s: got %+v, %v", args, got, err)
		}
	}
}

func TestAFailedCommandIsAResult(t *testing.T) {
	got, err := run(t.Context(), t, newEnv(t), byModel(`{"command":"echo out; echo err >&2; exit 3"}`))
	if err != nil || got.Success || got.ExitCode != 3 || got.Stdout != "out\n" || got.Stderr != "err\n" {
		t.Errorf("got %+v, %v", got, err)
	}
	got, err = run(t.Context(), t, newEnv(t), byModel(`{"command":"kill -9 $$"}`))
	if err != nil || got.Success || got.Signal != "SIGKILL" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestBadArgumentsAreExplained(t *testing.T) {
	for args, want := range map[string]string{
		`{"command":" "}`:                   "blank",
		`{"command":"ls","timeout":"soon"}`: "number of seconds",
		`{"command":"ls","cwd":"gone"}`:     "not a folder",
		`{"command":"ls","args":"'a"}`:      "not closed",
		`{"command":"ls -l","args":["a"]}`:  "leave args out",
		`{"command":"ls","detached":false}`: "unknown argument",
	} {
		if _, err := (tool{}).Run(t.Context(), newEnv(t), byModel(args)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestCancellingKillsTheWholeGroup(t *testing.T) {
	env := newEnv(t)
	pipe := filepath.Join(env.Dir, "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	allGone := make(chan struct{})
	go func() {
		_, _ = os.ReadFile(pipe) // ends when no process holds the pipe
		close(allGone)
	}()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	env.Output = func(string) { cancel() }
	got, err := run(ctx, t, env, byModel(`{"command":"exec 3>pipe; trap '' TERM; (echo begun; sleep 9999) | cat"}`))
	if !errors.Is(err, context.Canceled) || got.Stdout != "begun\n" || got.Success {
		t.Errorf("got %+v, %v", got, err)
	}
	<-allGone
}

func TestATimeoutIsReported(t *testing.T) {
	got, err := run(t.Context(), t, newEnv(t), byModel(`{"command":"sleep 9999 | cat","timeout":0.05}`))
	if err != nil || got.Success || !strings.Contains(got.Error, "timed out after 50ms") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestABackgroundChildDoesNotHoldTheCall(t *testing.T) {
	got, err := run(t.Context(), t, newEnv(t), byModel(`{"command":"sleep 9999 & echo $!"}`))
	pid, _ := strconv.Atoi(strings.TrimSpace(got.Stdout))
	if err != nil || !got.Success || pid <= 0 || syscall.Kill(pid, syscall.SIGKILL) != nil {
		t.Errorf("got %+v, %v; want the child still running", got, err)
	}
}

func TestEndlessOutputKeepsItsEndsInLittleMemory(t *testing.T) {
	env, shown := newEnv(t), 0
	env.Output = func(text string) { shown += len(text) }
	call := byModel(`{"command":"echo first; head -c 200000000 /dev/zero; echo last; echo err >&2"}`)
	call.MaxBytes = 2000
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got, err := run(t.Context(), t, env, call)
	runtime.ReadMemStats(&after)
	if err != nil || !got.Truncated || !strings.HasPrefix(got.Stdout, "first\n") || !strings.HasSuffix(got.Stdout, "last\n") || got.Stderr != "err\n" {
		t.Errorf("got %+v, %v", got, err)
	}
	if used := after.TotalAlloc - before.TotalAlloc; used > 5<<20 || shown == 0 || shown > liveBytes+100 {
		t.Errorf("allocated %d bytes and showed %d", used, shown)
	}
}

func TestATaskGetsWholeOutputOrAnError(t *testing.T) {
	call := tools.Call{Args: []byte(`{"command":"seq 100000","stdout":"of an earlier task"}`)}
	if got, err := run(t.Context(), t, newEnv(t), call); err != nil || strings.Count(got.Stdout, "\n") != 100000 {
		t.Errorf("got %d bytes, %v", len(got.Stdout), err)
	}
	call.MaxBytes = 1000
	if _, err := (tool{}).Run(t.Context(), newEnv(t), call); err == nil {
		t.Error("cut output passed as whole")
	}
}

type terminalFunc func(context.Context, tools.Command) (tools.Exit, error)

func (f terminalFunc) Execute(ctx context.Context, cmd tools.Command) (tools.Exit, error) {
	return f(ctx, cmd)
}

func TestTheEditorsTerminalRunsWhatNeedsNoInput(t *testing.T) {
	env := newEnv(t)
	env.Workspace.Terminal = terminalFunc(func(ctx context.Context, cmd tools.Command) (tools.Exit, error) {
		_, _ = io.WriteString(cmd.Output, "ran "+cmd.Line)
		<-ctx.Done()
		return tools.Exit{}, ctx.Err()
	})
	call := byModel(`{"command":"git","args":["status","--short"],"timeout":"1ms"}`)
	if action, err := (tool{}).Describe(env, call); err != nil || action.Title != "acp_terminal.exec: git status --short" {
		t.Errorf("got %+v, %v", action, err)
	}
	if got, err := run(t.Context(), t, env, call); err != nil || got.Stdout != "ran git status --short" || got.Success || got.Error == "" {
		t.Errorf("got %+v, %v", got, err)
	}
	if got, err := run(t.Context(), t, env, byModel(`{"command":"cat","stdin":"here"}`)); err != nil || got.Stdout != "here" {
		t.Errorf("got %+v, %v", got, err)
	}
}
