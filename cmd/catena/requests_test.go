package main

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/engine/trace"
)

type stepWithRequests struct {
	Requests []trace.Abridged
	Steps    []stepWithRequests
}

func (s stepWithRequests) all() []trace.Abridged {
	requests := s.Requests
	for _, inner := range s.Steps {
		requests = append(requests, inner.all()...)
	}
	return requests
}

// wantShownAsReceived follows the pointers in the last run's requests, and compares them with all that the mock got.
func (s *sandbox) wantShownAsReceived() []trace.Abridged {
	s.t.Helper()
	var run stepWithRequests
	must(s.t, json.Unmarshal([]byte(s.mustRun("runs", "show", "--last", "--requests", "--json")), &run))
	shown, received := run.all(), s.Model.Requests()
	if len(shown) != len(received) {
		s.t.Fatalf("%d requests are shown, and the server got %d", len(shown), len(received))
	}
	decode := func(data []byte) (value any) {
		must(s.t, json.Unmarshal(data, &value))
		return value
	}
	bodies := map[string]map[string]any{}
	for i, request := range shown {
		body, messages := map[string]any{}, []any{}
		for _, field := range request.Fields {
			if body[field.Name] = bodies[field.SameAs][field.Name]; field.SameAs == "" {
				body[field.Name] = decode(field.Value)
			}
		}
		for _, part := range request.Messages {
			if earlier, found := bodies[part.SameAs]["messages"].([]any); found {
				messages = append(messages, earlier[part.From-1:part.To]...)
			} else {
				messages = append(messages, decode(part.Value))
			}
		}
		body["messages"], bodies[request.ID] = messages, body
		if !reflect.DeepEqual(body, decode(received[i].Body)) || request.Path != received[i].Path {
			s.t.Fatalf("%s is shown as\n%s %s\nand the server got\n%s %s", request.ID, request.Path, jsonOf(body), received[i].Path, received[i].Body)
		}
	}
	return shown
}

// readingLoop runs a tool loop that reads a file of 1 KB in each round.
func (s *sandbox) readingLoop(rounds, tokenLimit int) {
	s.t.Helper()
	for round := range rounds {
		name := fmt.Sprintf("f%d.txt", round)
		s.write(name, strings.Repeat(fmt.Sprintf("word%03d ", round), 128))
		s.Model.Script(reading(name))
	}
	s.Model.Script(mockmodel.Say("done"))
	s.mustRun("run", "--auto", "--input", "read them", "--chain", s.write("loop.json", fmt.Sprintf(`{"token_limit": %d, "tasks": [
		{"id": "chat", "handler": "chat_completion", "system_instruction": "Read <b>all</b>.\nThen stop.",
		 "execute_config": {"tools": ["local_fs"], "shift": true, "temperature": 0.25},
		 "transition": {"branches": [{"operator": "equals", "when": "tool_call", "goto": "calls"}, {"operator": "default", "goto": "end"}]}},
		{"id": "calls", "handler": "execute_tool_calls", "transition": {"branches": [{"operator": "default", "goto": "chat"}]}}]}`, tokenLimit)))
}

func TestRequestsOfALoopAreShownAsReceivedAndEachMessageOnce(t *testing.T) {
	s := newSandbox(t)
	s.readingLoop(20, 100_000)
	s.wantShownAsReceived()
	text, page := s.mustRun("runs", "show", "--last", "--requests"), s.mustRun("runs", "show", "--last", "--html")
	wantIn(t, text, "✓ chat  mock/mock-model · POST /v1/chat/completions", "│ temperature: 0.25", "1 system\n  │ Read <b>all</b>.\n  │ Then stop.\n",
		"tools: as in chat\n", "1-40: as messages 1-40 of chat#")
	wantEqual(t, "times that the first file is shown", strings.Count(text, "word000"), 128)
	wantIn(t, page, "Sent to <code>mock/mock-model</code>", "Read &lt;b&gt;all&lt;/b&gt;.\nThen stop.", "1-40: as messages 1-40 of chat#")
}

func TestRequestsAreShownWithoutWhatWasShiftedOut(t *testing.T) {
	s := newEmptySandbox(t)
	s.mustRun("backend", "add", "local", "--type", "ollama", "--url", s.Model.URL)
	s.mustRun("config", "set", "default-model", "local/"+mockmodel.Model)
	s.readingLoop(20, 4000)
	s.wantShownAsReceived()
	if last := s.Model.Requests()[20]; strings.Contains(string(last.Body), "word000") {
		t.Error("nothing was shifted out")
	}
}

func TestRefusedAndFailedRequestsAreShownAcrossAResume(t *testing.T) {
	s := newSandbox(t, mockmodel.Reply{Status: 400, Error: "Unsupported parameter: 'temperature' is not supported with this model."},
		mockmodel.Reply{Status: 400, Error: "no reason"})
	got := s.runTasks(`{"id": "ask", "handler": "chat_completion", "execute_config": {"temperature": 0.5},
		"output_schema": {"type": "object", "properties": {"n": {"type": "integer"}}}}`, "--input", "count")
	wantEqual(t, "exit code", got.Code, 1)
	s.Model.Script(mockmodel.Say(`{"n": 1}`))
	s.mustRun("resume", "--last")
	shown := s.wantShownAsReceived()
	wantIn(t, shown[0].Error, "Unsupported parameter")
	wantIn(t, shown[1].Error, "no reason")
	wantEqual(t, "the last try", shown[2].ID+shown[2].Error, "ask, try 3")
	wantIn(t, s.mustRun("runs", "show", "--last", "--requests"), "✗ ask, try 2", "failed: ", "response_format")
}

func TestRequestsHideSecretsAsTheyWereHiddenFromTheModel(t *testing.T) {
	const secret = "tok-5f1d8c2e9a7b4306"
	s := newSandbox(t, mockmodel.Say("ok"))
	s.Env = append(s.Env, "SHOP_API_TOKEN="+secret)
	s.runTasks(`{"id": "ask", "handler": "prompt_to_string"}`, "--input", "use "+secret+" \x1b[2J")
	s.wantShownAsReceived()
	text := s.mustRun("runs", "show", "--last", "--requests")
	if !strings.Contains(text, "SHOP_API_TOKEN") || strings.Contains(text, secret) || strings.Contains(text, "\x1b") {
		t.Errorf("want a mark, and no secret and no escape:\n%q", text)
	}
}

func TestRequestsOutliveTheRunThatTheyWereCopiedFrom(t *testing.T) {
	s := newSandbox(t, mockmodel.Say("ok"))
	s.runTasks(`{"id": "ask", "handler": "prompt_to_string", "next": "size"}, {"id": "size", "handler": "eval", "expr": "len(input)"}`,
		"--input", strings.Repeat("a long text ", 200))
	var runs []trace.RunInfo
	must(t, json.Unmarshal([]byte(s.mustRun("runs", "list", "--json")), &runs))
	s.mustRun("resume", "--last", "--from", "size")
	s.mustRun("runs", "delete", runs[0].ID)
	s.wantShownAsReceived()
}
