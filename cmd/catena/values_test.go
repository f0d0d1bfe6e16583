//go:build unix

package main

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/engine/llm/mockmodel"
)

// fragile holds the values that a float64, or JSON meant for a web page, would change.
const fragile = `{"a":12345678901234567890,"b":9007199254740993,"c":1250000.5,"d":1e21,"e":0.10,"f":null,"g":"<&>"}`

const (
	givesInput = `{"id": "same", "tasks": [{"id": "a", "handler": "eval", "expr": "input"}]}`
	asksForAny = `{"tasks": [{"id": "a", "handler": "chat_completion", "output_schema": {"type": ["object", "array"]}}]}`
)

func deepJSON(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestValuesComeOutAsTheyWentIn(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say(fragile))
	same := s.write("same.json", givesInput)
	s.run(fragile, "run", "--chain", same, "--input-type", "json").gives(t, fragile)
	s.mustRun("runs", "export", "--last", "--test", "-o", "same.test.json")
	wantIn(t, s.read("same.test.json"), "12345678901234567890", "0.10", "<&>")
	s.mustRun("test", "same.test.json")
	wantIn(t, s.run(fragile+"\n", "run", "--chain", same, "--input-type", "jsonl").Stdout, fragile)
	s.run("12345678901234567890", "run", "--chain", same, "--input-type", "int").gives(t, "12345678901234567890")
	s.run("", "run", "--chain", s.write("model.json", asksForAny), "go").gives(t, fragile)

	vars := s.write("vars.json", `{"vars": {"given": {"type": "object"}, "left": {"default": `+fragile+`}}, "tasks": [
		{"id": "a", "handler": "ask", "prompt_template": "Which?", "output_schema": {"type": "object"},
		 "transition": {"branches": [{"operator": "default", "goto": "b"}]}},
		{"id": "b", "handler": "eval", "expr": "[vars.given, vars.left, tasks.a, input]"}]}`)
	s.run(fragile, "run", "--chain", vars, "--var", "given="+fragile, "--input-type", "json").expect(t, 3)
	var waiting []struct{ ID string }
	must(t, json.Unmarshal([]byte(s.mustRun("approvals", "list", "--json")), &waiting))
	s.run("", "approvals", "respond", waiting[0].ID, "--answer", fragile).gives(t, "["+strings.Repeat(fragile+",", 3)+fragile+"]")
}

func TestValuesGoToAWebServerAndBack(t *testing.T) {
	t.Parallel()
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body)
	}))
	defer mirror.Close()
	s := newEmptySandbox(t)
	s.write("policy.json", `{"rules": [{"match": "webtools.*", "host": ["127.0.0.1"], "action": "allow"}]}`)
	chain := s.write("post.json", `{"tasks": [{"id": "a", "handler": "tools",
		"tools": {"name": "webtools", "tool_name": "web_post", "args": {"url": "`+mirror.URL+`"}, "args_expr": "{body: input}"}}]}`)
	s.run(fragile, "run", "--chain", chain, "--policy", "policy.json", "--input-type", "json").gives(t, fragile)
	s.run(deepJSON(2000), "run", "--chain", chain, "--policy", "policy.json").expect(t, 1, "web_post", "1,000 levels")
}

func TestAModelsArgumentsReachAServedChainAndComeBack(t *testing.T) {
	t.Parallel()
	for kind, path := range map[string]string{"openai": "/v1", "ollama": ""} {
		s := newEmptySandbox(t, mockmodel.Use("inner__same", `{"input":`+fragile+`}`), done)
		s.mustRun("backend", "add", "mock", "--type", kind, "--url", s.Model.URL+path)
		s.mustRun("mcp", "add", "inner", "--", "catena", "mcp", "serve", "--data-dir", t.TempDir(), s.write("same.json", givesInput))
		s.mustRun("run", "--auto", "-m", "mock/"+mockmodel.Model, "go")
		wantEqual(t, "what "+kind+" was told", s.told(2), fragile)
	}
}

func TestAFormsNumberKeepsItsDigits(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"2025-06-18", "2026-07-28"} {
		s := newEmptySandbox(t)
		fill := func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return &sdk.ElicitResult{Action: "accept", Content: object{"answer": int64(9007199254740993)}}, nil
		}
		chain := s.write("a.json", `{"id": "id", "tasks": [{"id": "a", "handler": "ask", "prompt_template": "Which?", "output_schema": {"type": "integer"}}]}`)
		text, _ := s.serveChains(version, &sdk.ClientOptions{ElicitationHandler: fill}, chain).call("id", `{}`, false)
		wantEqual(t, "the answer in "+version, text, "9007199254740993")
	}
}

func TestJSONPastALimitIsRefusedWhereverItComesIn(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	same := s.write("same.json", `{"vars": {"v": {"type": "array", "default": []}}, "tasks": [{"id": "a", "handler": "eval", "expr": "input"}]}`)
	for text, want := range map[string]string{deepJSON(1001): "1,000 levels", "[1e9999999]": "exponent"} {
		s.run(text, "run", "--chain", same, "--input-type", "json").expect(t, 2, want)
		s.run("1\n"+text, "run", "--chain", same, "--input-type", "jsonl").expect(t, 2, "line 2", want)
		s.run("", "run", "--chain", same, "--var", "v="+text).expect(t, 2, want)
		s.Model.Answer(func(mockmodel.Request) mockmodel.Reply { return mockmodel.Say(text) })
		s.run("", "run", "--chain", s.write("model.json", asksForAny), "go").expect(t, 1, want)
	}
}

func TestTheDeepestValueThatIsTakenCanBeShown(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	s.run(deepJSON(1000), "run", "--chain", s.write("same.json", givesInput), "--input-type", "json").gives(t, deepJSON(1000))
	for _, format := range []string{"--json", "--html", "--lanes"} {
		s.mustRun("runs", "show", "--last", format)
	}
	for _, nests := range []string{`"handler": "eval", "expr": "[previous_output]"`, `"handler": "parallel", "run": {"x": [{"id": "x", "handler": "noop"}]}`} {
		loop := s.write("loop.json", `{"tasks": [{"id": "a", `+nests+`, "transition": {"branches": [{"operator": "default", "goto": "a"}]}}]}`)
		s.run(deepJSON(990), "run", "--chain", loop, "--input-type", "json").expect(t, 1, "1,000 levels")
		s.mustRun("runs", "show", "--last", "--json")
	}
}

func TestBrokenJSONInputIsRefusedByItsLine(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	s.run("{\n\"a\": 1,\n\"b\": NaN\n}", "run", "--chain", s.write("same.json", givesInput), "--input-type", "json").expect(t, 2, "'N'", "line 3")
}

func TestAServedCallThatIsTooDeepFailsAlone(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	c := s.serveChains("", nil, s.write("same.json", givesInput))
	text, _ := c.call("same", `{"input":`+deepJSON(5000)+`}`, true)
	wantIn(t, text, "1,000 levels")
	brackets := `\\\"` + deepJSON(5000)
	text, _ = c.call("same", `{"input":"`+brackets+`"}`, false)
	wantEqual(t, "brackets in a text", text, `\"`+deepJSON(5000))
}
