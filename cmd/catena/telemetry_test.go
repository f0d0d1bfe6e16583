//go:build unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestTelemetryHoldsNamesAndNoContents(t *testing.T) {
	s := newSandbox(t, done, reading("PRIVATE.txt"), mockmodel.Say("PRIVATE"), mockmodel.Reply{Status: 400, Error: "PRIVATE"})
	s.write("PRIVATE.txt", "PRIVATE")
	s.mustRun("run", "hello")
	wantEqual(t, "logs while it is off", len(globIn(t, s.Home, "telemetry*")), 0)

	s.mustRun("config", "set", "telemetry-enabled", "true")
	e := s.openEditor("{}")
	e.NewThread().Say("PRIVATE")
	e.HangUp()
	s.run("", "run", "--chain", s.write("a.json", servedModel), "PRIVATE").expect(t, 1)
	path := filepath.Join(s.Home, "telemetry.log")
	data, err := os.ReadFile(path)
	must(t, err)
	wantIn(t, string(data), `"type":"run"`, `"handler":"agent"`, `"model":"mock/`, `"tokens":{"input":`, `read_file","policy":"allow"`, `"update":"agent_message_chunk"`)
	wantEqual(t, "a failed request", regexp.MustCompile(`"model_request".*"failed"`).Match(data), true)
	wantEqual(t, "contents", strings.Contains(string(data), "PRIVATE"), false)
	info, err := os.Stat(path)
	must(t, err)
	wantEqual(t, "mode", info.Mode().Perm(), 0o600)
}

func TestARunOutlivesATelemetryLogThatCannotBeWritten(t *testing.T) {
	s := newSandbox(t, done)
	s.mustRun("config", "set", "telemetry-enabled", "true")
	must(t, os.Mkdir(filepath.Join(s.Home, "telemetry.log"), 0o700))
	wantIn(t, s.mustRun("run", "hello"), "Done.")
}

func TestARunIsExportedAsNestedSpans(t *testing.T) {
	s := newSandbox(t, mockmodel.Say("PRIVATE"))
	s.mustRun("run", "--auto", "--chain", s.write("a.json", `{"id": "w", "tasks": [{"id": "each", "handler": "map", "over": "['PRIVATE']", "run": [
		{"id": "say", "handler": "prompt_to_string", "prompt_template": "PRIVATE", "transition": {"branches": [{"operator": "default", "goto": "nap"}]}},
		{"id": "nap", "handler": "tools", "tools": {"name": "local_shell", "tool_name": "local_shell", "args": {"command": "sleep 0.05"}}}]}]}`))
	text := s.mustRun("runs", "export", "--last", "--otlp")
	wantEqual(t, "a second export", s.mustRun("runs", "export", "--last", "--otlp"), text)
	wantEqual(t, "contents", strings.Contains(text, "PRIVATE"), false)
	wantIn(t, text, `{"key":"gen_ai.usage.input_tokens","value":{"intValue":"`)
	type span struct {
		TraceID, SpanID, ParentSpanID, Name string
		StartTimeUnixNano, EndTimeUnixNano  int64 `json:",string"`
	}
	var traces struct {
		ResourceSpans []struct{ ScopeSpans []struct{ Spans []span } }
	}
	must(t, json.Unmarshal([]byte(text), &traces))
	known, edges := map[string]span{}, ""
	for _, child := range traces.ResourceSpans[0].ScopeSpans[0].Spans {
		parent, inner := known[child.ParentSpanID]
		known[child.SpanID], edges = child, edges+parent.Name+">"+child.Name+"\n"
		took := child.EndTimeUnixNano - child.StartTimeUnixNano
		if !regexp.MustCompile(`^[0-9a-f]{32} [0-9a-f]{16}$`).MatchString(child.TraceID+" "+child.SpanID) || took <= 0 ||
			strings.HasPrefix(child.Name, "execute_tool") && took < 50e6 ||
			inner && (child.StartTimeUnixNano < parent.StartTimeUnixNano || child.EndTimeUnixNano > parent.EndTimeUnixNano) {
			t.Errorf("%+v in %+v", child, parent)
		}
	}
	wantIn(t, edges, "invoke_workflow w>step each", "step each>lane", "lane>step say", "step say>chat "+mockmodel.Model, "step nap>execute_tool local_shell")
	s.run("", "runs", "export", "--last", "--otlp", "--test").expect(t, 2)
}
