package main

import (
	"strings"
	"testing"
)

func TestSecretsOfTheRunAndOfTheWorkerReachCommandsAlone(t *testing.T) {
	t.Parallel()
	const part = "Zq81Lm"
	const ofRun, ofItem, ofWorker = part + "-of-the-run", part + "-of-item-", part + "-of-the-worker"
	c := newCluster(t)
	c.write("chain.json", `{"vars": {"api_token": {"type": "string"}}, "tasks": [
		{"id": "each", "handler": "map", "over": "1..150", "next": "use", "run": [
		  {"id": "sort", "handler": "eval", "expr": "input", "transition": {"branches": [{"if": "input == 150", "goto": "body"}, {"operator": "default", "goto": "end"}]}},
		  {"id": "body", "handler": "chain", "vars": "{password: '`+ofItem+`' + text(input)}", "run": [
		    {"id": "say", "handler": "prompt_to_string", "prompt_template": "{{.vars.api_token}} {{.vars.password}}"}]}]},
		{"id": "use", "handler": "tools", "next": "tell",
		 "tools": {"name": "local_shell", "args_expr": "{command: 'echo ' + vars.api_token + ' $GITHUB_TOKEN | tee got.txt'}"}},
		{"id": "tell", "handler": "prompt_to_string", "prompt_template": "{{.use.stdout}}", "next": "out"},
		{"id": "out", "handler": "eval", "expr": "vars.api_token"}]}`)
	client := c.env
	c.env = append(c.env, "GITHUB_TOKEN="+ofWorker)
	c.startWorker()
	c.env = client

	shown := c.want(3, "", "run", "--json", "--chain", "chain.json", "--var", "api_token="+ofRun)
	call := c.onlyApproval()
	shown += c.want(0, "echo [secret:api_token] $GITHUB_TOKEN", "approvals", "show", call.ID)
	shown += c.want(0, "[secret:api_token]", "approvals", "list", "--json")
	shown += c.want(0, "run_ended", "approvals", "respond", call.ID, "--approve", "--json", "--output", "out.jsonl")
	shown += c.want(0, "[secret:GITHUB_TOKEN]", "runs", "show", call.Run, "--json")
	for _, request := range c.model.Requests() {
		shown += string(request.Body)
	}
	if strings.Contains(shown, part) || !strings.Contains(shown, "[secret:api_token] [secret:password]") {
		t.Errorf("a secret got out, or the model was not asked:\n%s", shown)
	}
	if got := c.read("got.txt") + c.read("out.jsonl"); got != ofRun+" "+ofWorker+"\n\""+ofRun+"\"\n" {
		t.Errorf("the command and the result had %q", got)
	}
}

func TestAChainDoesNotComputeOnAMark(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.write("key.txt", "key: "+modelKey)
	c.write("manual.txt", "A mark looks like [secret:NAME].")
	c.startWorker()
	chain := func(path, use string) string {
		c.write("chain.json", `{"tasks": [{"id": "read", "handler": "tools", "next": "use",
			"tools": {"name": "local_fs", "tool_name": "read_file", "args": {"path": "`+path+`"}}}, {"id": "use", `+use+`}]}`)
		return "chain.json"
	}
	const measure, tell = `"handler": "eval", "expr": "len(tasks.read)"`, `"handler": "prompt_to_string", "prompt_template": "{{.read}}", "next": "out"}, {"id": "out", "handler": "eval", "expr": "'told'"`
	c.want(1, "[secret:MODEL_KEY] in place of a secret", "run", "--chain", chain("key.txt", measure))
	c.want(0, "32", "run", "--chain", chain("manual.txt", measure))
	c.want(0, "told", "run", "--chain", chain("key.txt", tell))
}
