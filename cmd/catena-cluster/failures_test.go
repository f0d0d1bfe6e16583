//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestABatchTellsOfItsFailuresAndStopsPastItsAllowance(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.startWorker()
	run := func(code int, text, more string, flags ...string) {
		t.Helper()
		c.write("chain.json", `{"tasks": [{"id": "each", "handler": "map", "over": "1..200", `+more+`, "run": [
			{"id": "a", "handler": "eval", "expr": "input", "transition": {"branches": [{"if": "input % 10 == 0", "goto": "b"}, {"operator": "default"}]}},
			{"id": "b", "handler": "raise_error"}]}]}`)
		c.want(code, text, append([]string{"run", "--chain", "chain.json"}, flags...)...)
	}
	run(4, "20 of 200 items failed", `"on_error": "collect"`, "--output", "out.jsonl")
	if got := strings.Count(c.read("out.jsonl"), "\n"); got != 200 {
		t.Errorf("%d results were written", got)
	}
	run(0, "which max_failures allows", `"max_failures": "10%"`)
	run(1, "more than 19 of 200 items failed", `"max_failures": 19`) // which no page sees by itself
}

func TestASecondTryDoesOnlyWhatFailedOrWasNotReached(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.startWorker("--auto")
	c.write("chain.json", `{"tasks": [{"id": "each", "handler": "map", "over": "1..110", "run": [
		{"id": "ask", "handler": "prompt_to_string", "prompt_template": "item {{.input}}", "transition": {"branches": [{"if": "input == 60", "goto": "check"}, {"operator": "default"}]}},
		{"id": "check", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "cat mended"}}, "output_template": "{{.stdout}}"}]}]}`)
	id := strings.TrimSpace(c.want(0, "", "run", "--chain", "chain.json", "--in-flight", "10", "--detach"))
	c.want(1, "mended", "resume", id)
	c.write("mended", "at last")
	c.want(0, "whole items", "resume", id, "--failed", "--output", "out.jsonl")
	if got := strings.Split(c.read("out.jsonl"), "\n"); len(got) != 111 || got[58] != `"re: item 59"` || got[59] != `"at last"` || got[109] != `"re: item 110"` {
		t.Errorf("the results are %q", got)
	}
	// Only the requests that were under way as the run stopped can have been lost.
	if requests := len(c.model.Requests()); requests < 110 || requests > 120 {
		t.Errorf("%d requests for 110 items", requests)
	}
}

func TestABadKeyStopsABatchUntilItIsResumed(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		if r.Number > 10 {
			return mockmodel.Reply{Status: 401, Error: "Incorrect API key provided"}
		}
		return obey(r)
	})
	c.write("chain.json", `{"tasks": [{"id": "each", "handler": "map", "over": "1..110", "on_error": "collect", "next": "out",
		"run": [{"id": "say", "handler": "prompt_to_string"}]},
		{"id": "out", "handler": "eval", "expr": "tasks.each == map(1..110, 're: ' + string(#))"}]}`)
	c.startWorker()
	stopped := c.run("run", "--chain", "chain.json", "--in-flight", "4")
	_, resume, _ := strings.Cut(stopped.stderr, "`catena-cluster resume ")
	id, _, _ := strings.Cut(resume, "`")
	if stopped.code != 3 || id == "" || len(c.model.Requests()) != 14 {
		t.Fatalf("%+v after %d requests", stopped, len(c.model.Requests()))
	}
	c.model.Answer(obey)
	if c.want(0, "true", "resume", id); len(c.model.Requests()) != 114 {
		t.Errorf("%d requests, want one for each item and four refused", len(c.model.Requests()))
	}
}

func TestAComputationEndsOnACluster(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.startWorker()
	c.write("chain.json", `{"tasks": [{"id": "a", "handler": "noop", "timeout": "100ms", "prompt_template": "{{range 100000000000}}{{end}}"}]}`)
	c.want(1, "timed out after 100ms", "run", "--chain", "chain.json")
}
