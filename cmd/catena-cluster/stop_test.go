//go:build unix

package main

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestAWorkerThatIsToldToStopFinishesItsCommandAndHandsBackItsReply(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.model.Script(mockmodel.Reply{Hold: true})
	c.write("chain.json", `{"tasks": [{"id": "both", "handler": "parallel", "run": {
		"model": [{"id": "say", "handler": "prompt_to_string", "prompt_template": "hello"}],
		"command": [{"id": "run", "handler": "tools", "output_template": "{{.stdout}}",
		  "tools": {"name": "local_shell", "args": {"command": "echo once >> marks; until test -e go; do sleep 0.1; done; printf whole", "timeout": "5m"}}}]}}]}`)
	worker := c.startWorker("--auto")
	run := c.start("run", "--chain", "chain.json")
	c.await("both effects", func() bool { return c.read("marks") != "" && len(c.model.Requests()) == 1 })
	c.check(worker.cmd.Process.Signal(syscall.SIGTERM))
	c.startWorker("--auto")
	c.await("the request to be handed back", func() bool { return len(c.model.Requests()) == 2 })
	c.write("go", "")
	if got := run.wait(patience); got.stdout != `{"command":"whole","model":"re: hello"}`+"\n" || c.read("marks") != "once\n" {
		t.Errorf("%+v; the marks are %q", got, c.read("marks"))
	}
	if got := worker.wait(patience); got.code != 0 {
		t.Errorf("the worker ended with %+v", got)
	}
}

func TestACommandThatIsKilledWithItsWorkerIsPutToAPerson(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.write("chain.json", `{"tasks": [{"id": "run", "handler": "tools", "output_template": "exit {{.exit_code}}",
		"tools": {"name": "local_shell", "args": {"command": "echo $$ > pid; exec sleep 100"}}}]}`)
	worker := c.startWorker("--auto")
	run := c.start("run", "--chain", "chain.json")
	c.await("the command", func() bool { return strings.HasSuffix(c.read("pid"), "\n") })
	pid, err := strconv.Atoi(strings.TrimSpace(c.read("pid")))
	c.check(err)
	c.check(worker.cmd.Process.Signal(syscall.SIGTERM))
	c.check(syscall.Kill(pid, syscall.SIGTERM))
	c.startWorker("--auto")
	if got := run.wait(patience); got.code != 3 || !strings.Contains(got.stderr, "may already have acted") {
		t.Errorf("%+v", got)
	}
}
