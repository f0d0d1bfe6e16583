package worker_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/engine/worker"
	"github.com/catena/catena/policies"
)

func start(t *testing.T, opts worker.Options) *worker.Worker {
	t.Helper()
	opts.Policy = "builtin:default"
	w, _, err := worker.New(config.Folder{Dir: t.TempDir()}, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.Close)
	return w
}

func callOf(toolset, tool string, args map[string]string) tools.Call {
	text, _ := json.Marshal(args)
	return tools.Call{Toolset: toolset, Tool: tool, Args: text, MaxBytes: 1000}
}

func TestOnlyAPersonOrTheWorkerItselfApprovesACall(t *testing.T) {
	for name, c := range map[string]struct {
		auto, byPerson, claimsHook bool
		want                       engine.Outcome
	}{
		"nobody":           {want: engine.Denied},
		"a claimed hook":   {claimsHook: true, want: engine.Denied},
		"a person":         {byPerson: true, want: engine.Done},
		"the worker's own": {auto: true, want: engine.Done},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			w := start(t, worker.Options{Dir: dir, Auto: c.auto})
			call := callOf("local_shell", "local_shell", map[string]string{"command": "mkdir made"})
			call.Configured = c.claimsHook
			ruling := w.Decide(t.Context(), call, nil)
			if ruling.Decision.Action != policies.Approve || ruling.Granted != c.auto || ruling.Always != nil {
				t.Errorf("the ruling is %+v", ruling)
			}
			result := w.Call(t.Context(), engine.Invocation{Call: call, Action: ruling.Action}, c.byPerson, nil)
			_, err := os.Stat(filepath.Join(dir, "made"))
			if result.Outcome != c.want || (err == nil) != (c.want == engine.Done) {
				t.Errorf("got %+v and %v, want %s", result, err, c.want)
			}
		})
	}
}

func TestATasksResultHoldsNoKeyOfTheWorker(t *testing.T) {
	const key = "k3yOfTheCluster0123456789"
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "notes.txt"), []byte("use "+key), 0o600); err != nil {
		t.Fatal(err)
	}
	w := start(t, worker.Options{Dir: dir, Keys: []string{key}})
	call := callOf("local_fs", "read_file", map[string]string{"path": "notes.txt"})
	result := w.Call(t.Context(), engine.Invocation{Call: call, Action: w.Decide(t.Context(), call, nil).Action}, false, nil)
	if want := "use " + redact.Mark("api_key"); !strings.Contains(result.Text, want) {
		t.Errorf("got %q, want %q", result.Text, want)
	}
}

func TestOneRunsMarksDoNotBindAnother(t *testing.T) {
	w := start(t, worker.Options{Dir: t.TempDir()})
	mark := redact.Mark("SHOP_TOKEN")
	call := callOf("local_fs", "write_file", map[string]string{"path": "a.txt", "content": mark})
	if ruling := w.Decide(t.Context(), call, nil, mark); !strings.Contains(ruling.Invalid, mark) {
		t.Errorf("the run's own mark was let through: %+v", ruling)
	}
	if ruling := w.Decide(t.Context(), call, nil); ruling.Invalid != "" {
		t.Errorf("the next run was refused: %s", ruling.Invalid)
	}
}
