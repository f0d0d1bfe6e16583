package main

import (
	"bytes"
	"testing"

	"go.temporal.io/api/enums/v1"
)

func TestTheWorkerSuppliesASecretVariable(t *testing.T) {
	t.Parallel()
	const value = "xyzzy"
	c := newCluster(t)
	chain := func(env string) string {
		c.write("chain.json", `{"vars": {"pass": {"secret": true, "env": "`+env+`"}}, "tasks": [
			{"id": "each", "handler": "map", "over": "1..150", "next": "tell", "run": [
			  {"id": "sort", "handler": "eval", "expr": "input", "transition": {"branches": [{"if": "input == 150", "goto": "use"}, {"operator": "default", "goto": "end"}]}},
			  {"id": "use", "handler": "tools", "tools": {"name": "local_shell"}, "prompt_template": "echo {{.vars.pass}} > got.txt"}]},
			{"id": "tell", "handler": "tools", "next": "say", "tools": {"name": "local_shell", "args": {"command": "cat got.txt"}}},
			{"id": "say", "handler": "prompt_to_string", "prompt_template": "{{.tell.stdout}}", "next": "out"},
			{"id": "out", "handler": "eval", "expr": "'told'"}]}`)
		return "chain.json"
	}
	c.want(2, "is for a model's key", "worker", "--secret", "MODEL_KEY")
	client := c.env
	c.env = append(c.env, "PHRASE="+value, "OTHER="+value+"2")
	c.startWorker("--auto", "--secret", "PHRASE")
	c.env = client

	c.want(2, "the workers supply it", "run", "--chain", chain("PHRASE"), "--var", "pass="+value)
	seen := []byte(c.want(1, "start each with --secret OTHER", "run", "--chain", chain("OTHER")))
	seen = append(seen, c.want(0, "[secret:PHRASE]", "run", "--json", "--chain", chain("PHRASE"))...)
	if got := c.read("got.txt"); got != value+"\n" {
		t.Errorf("the command got %q", got)
	}
	for _, request := range c.model.Requests() {
		seen = append(seen, request.Body...)
	}
	var histories []byte
	server := c.temporal()
	for _, w := range c.workflows() {
		events := server.GetWorkflowHistory(t.Context(), w.Execution.WorkflowId, w.Execution.RunId, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		for events.HasNext() {
			event, err := events.Next()
			c.check(err)
			data, err := event.Marshal()
			c.check(err)
			histories = append(histories, data...)
		}
	}
	if !bytes.Contains(histories, []byte("[secret:PHRASE]")) {
		t.Error("the histories do not have the call")
	}
	if bytes.Contains(histories, []byte(value)) || bytes.Contains(seen, []byte(value)) {
		t.Error("the secret is in a history, the output or a model's request")
	}
}
