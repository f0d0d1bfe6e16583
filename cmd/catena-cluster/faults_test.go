//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/catena/catena/cmd/internal/stress"
	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/engine/session"
)

func numbers(count int) string {
	var lines strings.Builder
	for i := range count {
		fmt.Fprintln(&lines, i)
	}
	return lines.String()
}

// In its short form only some items ask the model, since each call costs the server tens of milliseconds.
func TestABatchSurvivesAKilledWorkerAndARestartedServer(t *testing.T) {
	t.Parallel()
	const items, concurrency = 10_000, 4
	every := stress.Size(40, 1)
	c := newCluster(t)
	c.write("items.txt", numbers(items))
	c.write("chain.json", fmt.Sprintf(`{"tasks": [{"id": "each", "handler": "map", "over": "input", "run": [
		{"id": "sort", "handler": "eval", "expr": "'re: ' + input",
		 "transition": {"branches": [{"if": "index %% %d == 0", "goto": "say"}, {"operator": "default", "goto": "end"}]}},
		{"id": "say", "handler": "prompt_to_string", "input_var": "input"}]}]}`, every))
	var workers []*process
	for range 3 {
		workers = append(workers, c.startWorker("--concurrency", fmt.Sprint(concurrency)))
	}
	run := c.start("run", "--chain", "chain.json", "--input", "@items.txt", "--input-type", "lines", "--output", "out.jsonl")

	calls := items / every
	c.check(c.model.WaitRequests(t.Context(), calls/5))
	workers[0].kill()
	c.check(c.model.WaitRequests(t.Context(), calls/2))
	c.server.kill()
	c.startServer()

	if got := run.wait(time.Duration(stress.Size(2, 10)) * patience); got.code != 0 || got.stdout != "" {
		t.Fatalf("%+v", got)
	}
	lines := strings.Split(strings.TrimSuffix(c.read("out.jsonl"), "\n"), "\n")
	for i, line := range lines {
		if line != fmt.Sprintf(`"re: %d"`, i) || len(lines) != items {
			t.Fatalf("line %d of %d is %s", i+1, len(lines), line)
		}
	}
	// Only the calls that were under way may be made again: one worker's, and then the other two's.
	made := len(c.model.Requests())
	if made < calls || made > calls+3*concurrency {
		t.Errorf("%d requests for %d items", made, calls)
	}
	var continued, longest int64
	for _, w := range c.workflows() {
		if longest = max(longest, w.HistoryLength); w.Status == enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW {
			continued++
		}
	}
	t.Logf("%d requests for %d items; continued as new %d times; the longest history has %d events", made, calls, continued, longest)
	if longest > 1500 || continued == 0 {
		t.Error("the histories are not kept short")
	}
}

func (c *cluster) onlyApproval() session.Approval {
	c.Helper()
	var open []session.Approval
	c.check(json.Unmarshal([]byte(c.want(0, "", "approvals", "list", "--json")), &open))
	if len(open) != 1 {
		c.Fatalf("the open questions are %+v", open)
	}
	return open[0]
}

func TestAnApprovalIsAnsweredAfterEveryWorkerWasRestarted(t *testing.T) {
	t.Parallel()
	c := newCluster(t, cramped...)
	c.env = append(c.env, "TEMPORAL_CODEC_AUTH=a-secret-for-temporal")
	c.write("key.txt", modelKey)
	c.write("chain.json", `{"tasks": [
		{"id": "each", "handler": "map", "over": "1..150", "next": "sure", "run": [
		  {"id": "sort", "handler": "eval", "expr": "input",
		   "transition": {"branches": [{"if": "input == 3", "goto": "run"}, {"if": "input == 150", "goto": "say"}, {"operator": "default", "goto": "end"}]}},
		  {"id": "say", "handler": "prompt_to_string"},
		  {"id": "run", "handler": "tools", "tools": {"name": "local_shell", "args_expr": "{command: 'echo once >> marks; env | grep -e KEY -e TEMPORAL; cat key.txt'}"}, "next": "status"},
		  {"id": "status", "handler": "eval", "expr": "tasks.run.success"}]},
		{"id": "sure", "handler": "ask", "prompt_template": "Sure?", "choices": ["yes", "no"], "next": "out"},
		{"id": "out", "handler": "eval", "expr": "[tasks.sure, last(tasks.each), tasks.each[2]]"}]}`)
	workers := []*process{c.startWorker(), c.startWorker()}
	c.want(3, "catena-cluster approvals respond", "run", "--chain", "chain.json", "--in-flight", "2")
	if len(c.model.Requests()) != 1 {
		t.Error("the item that waits held up the last one")
	}
	for _, worker := range workers {
		worker.kill()
	}
	c.startWorker()

	call := c.onlyApproval()
	c.want(0, "waiting", "runs", "list")
	c.want(0, "127 done", "runs", "show", call.Run) // the rest of its page is in line behind it
	c.want(0, "echo once >> marks", "approvals", "show", call.ID)
	c.want(2, "no open approval has the id", "approvals", "respond", call.ID+"0", "--approve")
	c.want(3, "Sure?", "approvals", "respond", call.ID, "--approve")
	c.want(1, "already answered", "approvals", "respond", call.ID, "--deny")
	question := c.onlyApproval()
	c.want(2, "the choices are yes, no", "approvals", "respond", question.ID, "--answer", "maybe")
	c.want(0, `["yes","re: 150",true]`, "approvals", "respond", question.ID, "--answer", "yes")
	if c.read("marks") != "once\n" || len(c.model.Requests()) != 1 {
		t.Errorf("the marks are %q, after %d requests", c.read("marks"), len(c.model.Requests()))
	}

	var stored string
	files, _ := filepath.Glob(filepath.Join(c.root, "temporal.db*"))
	for _, file := range files {
		data, err := os.ReadFile(file)
		c.check(err)
		stored += string(data)
	}
	if !strings.Contains(stored, "[secret:MODEL_KEY]") || strings.Contains(stored, modelKey) || strings.Contains(stored, "a-secret-for-temporal") {
		t.Error("the server's database holds a key, or not even the command's output")
	}
}

func TestADeadWorkersReplyIsRetriedAndItsCommandPutToAPerson(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.model.Script(mockmodel.Reply{Hold: true})
	c.write("chain.json", `{"tasks": [{"id": "both", "handler": "parallel", "next": "out", "run": {
		"model": [{"id": "say", "handler": "prompt_to_string", "prompt_template": "hello"}],
		"command": [{"id": "run", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "echo once >> marks; sleep 100"}}}]}},
		{"id": "out", "handler": "eval", "expr": "tasks.both.model"}]}`)
	worker := c.startWorker("--auto")
	run := c.start("run", "--chain", "chain.json", "--timeout", "1h")
	c.await("both effects", func() bool { return c.read("marks") != "" && len(c.model.Requests()) == 1 })
	worker.kill()
	c.startWorker("--auto")
	if got := run.wait(patience); got.code != 3 || !strings.Contains(got.stderr, "may already have acted") || strings.Contains(got.stderr, "--auto") {
		t.Fatalf("%+v", got)
	}
	c.want(0, "re: hello", "approvals", "respond", c.onlyApproval().ID, "--deny")
	if c.read("marks") != "once\n" {
		t.Errorf("the marks are %q", c.read("marks"))
	}
}

func TestACommandOutlastsAShortOutageOfTheServer(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.write("chain.json", `{"tasks": [{"id": "run", "handler": "tools", "output_template": "{{.stdout}}",
		"tools": {"name": "local_shell", "args": {"command": "echo once >> marks; until test -e go; do sleep 0.1; done; echo whole"}}}]}`)
	c.startWorker("--auto")
	run := c.start("run", "--chain", "chain.json")
	c.await("the command", func() bool { return c.read("marks") != "" })
	c.check(c.server.cmd.Process.Signal(syscall.SIGSTOP))
	time.Sleep(6 * time.Second) // for a heartbeat to fail
	c.write("go", "")
	c.check(c.server.cmd.Process.Signal(syscall.SIGCONT))
	if got := run.wait(patience); got.stdout != "whole\n" || c.read("marks") != "once\n" {
		t.Errorf("%+v; the marks are %q", got, c.read("marks"))
	}
}
