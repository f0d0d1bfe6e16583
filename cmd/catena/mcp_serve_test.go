//go:build unix

package main

import (
	"context"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm/mockmodel"
)

const (
	servedEcho = `{"id": "my echo!", "description": "Echoes.", "vars": {
		"n": {"type": ["string", "integer"]}, "tag": {"type": "string", "default": "x"},
		"tree": {"$ref": "#/$defs/leaf", "$defs": {"leaf": {"type": "integer"}}, "default": 1}},
		"tasks": [{"id": "echo", "handler": "eval", "expr": "{n: vars.n, tag: vars.tag, got: input}"}]}`
	servedModel = `{"id": "think", "tasks": [{"id": "say", "handler": "prompt_to_string", "prompt_template": "{{.input}}"}]}`
	servedGate  = `{"id": "gate", "tasks": [
		{"id": "make", "handler": "tools", "tools": {"name": "local_shell", "tool_name": "local_shell", "args": {"command": "touch made"}},
		 "transition": {"branches": [{"operator": "default", "goto": "count"}]}},
		{"id": "count", "handler": "ask", "prompt_template": "How many?", "output_schema": {"type": "integer"}}]}`
)

type chainCaller struct {
	*sdk.ClientSession
	t *testing.T
}

func (s *sandbox) serveChains(version string, opts *sdk.ClientOptions, args ...string) chainCaller {
	s.t.Helper()
	transport := &sdk.CommandTransport{Command: s.command(append([]string{"mcp", "serve"}, args...)...)}
	client, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, opts).Connect(s.t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	must(s.t, err)
	s.t.Cleanup(func() { _ = client.Close() })
	return chainCaller{client, s.t}
}

func (c chainCaller) call(tool, arguments string, fails bool) (text, structured string) {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments), Meta: sdk.Meta{"progressToken": "p"}})
	must(c.t, err)
	if text = result.Content[0].(*sdk.TextContent).Text; result.IsError != fails {
		c.t.Fatalf("isError is %v: %s", result.IsError, text)
	}
	return text, jsonOf(result.StructuredContent)
}

func TestAServedChainIsAToolWithItsVariables(t *testing.T) {
	s := newEmptySandbox(t)
	var reports sync.Map
	c := s.serveChains("", &sdk.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) {
		reports.Store(r.Params.Message, true)
	}}, s.write("a.json", servedEcho), s.write("b.json", servedEcho), "--var", "tag=fixed")
	list, err := c.ListTools(t.Context(), nil)
	must(t, err)
	wantEqual(t, "tools", list.Tools[0].Name+" "+list.Tools[1].Name+" "+list.Tools[0].Description, "my_echo my_echo_2 Echoes.")
	schema, err := chains.CompileSchema([]byte(jsonOf(list.Tools[0].InputSchema)))
	must(t, err)
	for arguments, fits := range map[string]bool{`{"n":1,"tree":2,"input":[]}`: true, `{"n":1,"tree":"2"}`: false, `{}`: false, `{"n":1,"tag":"y"}`: false, `{"n":1,"m":1}`: false} {
		value, _ := chains.DecodeJSON([]byte(arguments))
		wantEqual(t, "whether the schema takes "+arguments, schema.Check(value) == nil, fits)
		c.call("my_echo", arguments, !fits)
	}
	for _, n := range []string{`5`, `"5"`} {
		_, got := c.call("my_echo", `{"n":`+n+`,"input":[true]}`, false)
		wantEqual(t, "the result", got, `{"got":[true],"n":`+n+`,"tag":"fixed"}`)
	}
	eventually(t, "progress", func() bool { _, seen := reports.Load("echo (eval)"); return seen })
}

func TestServingRefusesWhatCouldNotRun(t *testing.T) {
	s := newEmptySandbox(t)
	good := s.write("a.json", servedEcho)
	for _, args := range [][]string{{}, {"nothing"}, {good, s.write("bad.json", `{"tasks": [{}]}`)}, {good, "--var", "m=1"}, {good, "--var", "tree=x"}, {good, "--policy", "nothing"}} {
		if got := s.run("", append([]string{"mcp", "serve"}, args...)...); got.Code != 2 || got.Stdout != "" {
			t.Errorf("%v: %+v", args, got)
		}
	}
}

func TestServedCallsOverlapFailAndAreCancelled(t *testing.T) {
	s := newSandbox(t, mockmodel.Reply{Hold: true}, mockmodel.Say("second"), mockmodel.Reply{Status: 400, Error: "no such luck"})
	c := s.serveChains("", nil, s.write("a.json", servedModel))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() { _, _ = c.CallTool(ctx, &sdk.CallToolParams{Name: "think", Arguments: object{"input": "one"}}) }()
	eventually(t, "the first request", func() bool { return len(s.Model.Requests()) == 1 })
	text, structured := c.call("think", `{"input":"two"}`, false)
	wantEqual(t, "the result", text+" "+structured, "second null")
	cancel()
	eventually(t, "a cancelled run", func() bool { return strings.Contains(s.mustRun("runs", "list", "--json"), `"cancelled"`) })
	text, _ = c.call("think", `{"input":"three"}`, true)
	wantIn(t, text, "no such luck", "catena runs show")
}

func TestServedQuestionsAreElicited(t *testing.T) {
	for _, version := range []string{"2025-06-18", "2026-07-28"} {
		t.Run(version, func(t *testing.T) {
			s := newEmptySandbox(t)
			replies := make(chan *sdk.ElicitResult, 2)
			c := s.serveChains(version, &sdk.ClientOptions{ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
				return <-replies, nil
			}}, s.write("a.json", servedGate))
			accept := func(answer any) *sdk.ElicitResult {
				return &sdk.ElicitResult{Action: "accept", Content: object{"answer": answer}}
			}
			for reply, suspends := range map[*sdk.ElicitResult]bool{accept("deny"): false, {Action: "decline"}: false, {Action: "cancel"}: true} {
				replies <- reply
				text, _ := c.call("gate", `{}`, true)
				wantEqual(t, "suspended in: "+text, strings.Contains(text, "approvals respond"), suspends)
			}
			wantEqual(t, "files made", len(globIn(t, s.Project, "made")), 0)
			replies <- accept("approve")
			replies <- accept(7)
			_, structured := c.call("gate", `{}`, false)
			wantEqual(t, "the result", structured, `{"result":7}`)
			wantEqual(t, "files made", len(globIn(t, s.Project, "made")), 1)
		})
	}
}

func TestAServedRunWithNobodyToAskIsFinishedElsewhere(t *testing.T) {
	s := newEmptySandbox(t)
	chain := `{"id": "q", "vars": {"n": {"type": ["string", "integer"]}}, "tasks": [
		{"id": "a", "handler": "ask", "prompt_template": "Who?", "transition": {"branches": [{"operator": "default", "goto": "b"}]}},
		{"id": "b", "handler": "eval", "expr": "[tasks.a, vars.n]"}]}`
	text, _ := s.serveChains("", nil, s.write("a.json", chain)).call("q", `{"n": 5}`, true)
	id := regexp.MustCompile(`respond (\S+) --answer`).FindStringSubmatch(text)
	if id == nil {
		t.Fatal(text)
	}
	wantIn(t, s.mustRun("approvals", "respond", id[1], "--answer", "me"), `["me",5]`)
}

func TestAServedChainPromisesTheShapeOfItsResult(t *testing.T) {
	s := newSandbox(t, mockmodel.Say(`{"n": 2}`))
	c := s.serveChains("", nil, s.write("a.json", `{"id": "m", "tasks": [{"id": "each", "handler": "map", "over": "input", "run": [
		{"id": "rate", "handler": "chat_completion", "prompt_template": "Rate it.",
		 "output_schema": {"type": "object", "properties": {"n": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"type": "integer"}}}}]}]}`))
	list, err := c.ListTools(t.Context(), nil)
	must(t, err)
	wantIn(t, jsonOf(list.Tools[0].OutputSchema), `"$ref":"#/properties/result/items/$defs/n"`)
	_, structured := c.call("m", `{"input": ["a"]}`, false)
	wantEqual(t, "the result", structured, `{"result":[{"n":2}]}`)
}

func globIn(t *testing.T, dir, pattern string) []string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(dir, pattern))
	must(t, err)
	return found
}
