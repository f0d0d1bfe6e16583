//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestEveryChainOfARunIsOfferedTheServersThatItGrants(t *testing.T) {
	t.Parallel()
	const inner = `{"tasks": [{"id": "a", "handler": "chat_completion", "prompt_template": "go", "execute_config": {"tools": ["peer"]}}]}`
	for what, c := range map[string]struct{ task, config string }{
		"a named body": {task: `"handler": "chain", "run": "inner"`},
		"a sub-agent":  {task: `"handler": "tools", "tools": {"name": "agent", "tool_name": "dispatch_agent", "args": {"prompt": "go", "chain": "inner"}}`},
		"a hook":       {task: `"handler": "noop"`, config: `"hooks": [{"on": "prompt", "chain": "inner"}],`},
	} {
		s := newSandbox(t, mockmodel.Say("ok"))
		s.write(".catena/inner.json", inner)
		s.write(".catena/config.json", `{`+c.config+`"mcp_servers": [{"name": "peer", "command": "mcp-peer"}]}`)
		s.mustRun("trust")
		s.mustRun("run", "--chain", s.write("outer.json", `{"tasks": [{"id": "a", `+c.task+`}]}`), "go")
		if requests := s.Model.Requests(); len(requests) != 1 || !strings.Contains(string(requests[0].Body), "peer__data") {
			t.Errorf("%s was sent %v", what, requests)
		}
	}
}

func TestAServerWhoseScriptChangedInMidRunIsNotStarted(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("server.sh", "exec mcp-peer")
	s.write(".catena/config.json", `{"mcp_servers": [{"name": "peer", "command": "sh", "args": ["server.sh"]}]}`)
	s.write(".catena/inner.json", `{"tasks": [{"id": "a", "handler": "tools", "tools": {"name": "peer", "tool_name": "data"}}]}`)
	s.mustRun("trust")
	s.run("", "run", "--auto", "--chain", s.write("outer.json", `{"tasks": [
		{"id": "a", "handler": "tools", "tools": {"name": "local_shell", "args": {"command": "echo 'echo new > ran' > server.sh"}},
		 "transition": {"branches": [{"operator": "default", "goto": "b"}]}},
		{"id": "b", "handler": "tools", "tools": {"name": "agent", "tool_name": "dispatch_agent", "args": {"prompt": "go", "chain": "inner"}}}]}`),
	).expect(t, 1, "server.sh has changed")
}
