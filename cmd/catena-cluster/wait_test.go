//go:build unix

package main

import "testing"

func TestAWaitOutlivesItsWorkerAndTheChainSetsTheExitCode(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.write("chain.json", `{"tasks": [{"id": "pause", "handler": "wait", "duration": "4s", "next": "stop"},
		{"id": "stop", "handler": "raise_error", "prompt_template": "late", "exit_code": 42}]}`)
	worker := c.startWorker()
	run := c.start("run", "--chain", "chain.json")
	run.awaitStderr(`Task "pause" waits 4s`)
	worker.kill()
	c.startWorker()
	if got := run.wait(patience); got.code != 42 {
		t.Errorf("%+v", got)
	}
}
