package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func always(reply mockmodel.Reply) func(mockmodel.Request) mockmodel.Reply {
	return func(mockmodel.Request) mockmodel.Reply { return reply }
}

func cutAfter(text string) mockmodel.Reply {
	return mockmodel.Reply{Text: []string{text}, Length: true}
}

func TestACutReplyFailsItsTask(t *testing.T) {
	t.Parallel()
	for _, task := range []string{
		`"handler": "prompt_to_string"`, `"handler": "prompt_to_int"`, `"handler": "chat_completion"`,
		`"handler": "chat_completion", "output_schema": {"type": "integer"}`,
		`"handler": "route", "transition": {"branches": [{"operator": "equals", "when": "12"}]}`,
		`"handler": "chain", "run": "agent"`,
		`"handler": "map", "over": "[input]", "run": [{"id": "b", "handler": "chat_completion"}]`,
	} {
		s := newSandbox(t)
		s.Model.Answer(always(cutAfter("12")))
		got := s.runTasks(`{"id": "a", `+task+`}`, "count")
		if got.expect(t, 1, "cut off at the token limit"); got.Stdout != "" {
			t.Errorf("%s printed %q", task, got.Stdout)
		}
	}
}

func TestACutReplyIsAskedForAgainFromItsStart(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, cutAfter("the first"), mockmodel.Say("the whole"), cutAfter("the first"), mockmodel.Say("all of it"))
	s.runTasks(`{"id": "a", "handler": "chat_completion", "retry_on_failure": 1}`, "go").expect(t, 0, "the whole")
	s.runTasks(`{"id": "a", "handler": "chat_completion"}`, "go").expect(t, 1)
	s.run("", "resume", "--last").expect(t, 0, "all of it")
	for _, request := range s.Model.Requests() {
		if len(request.Messages) != 1 {
			t.Errorf("request %d has %+v", request.Number, request.Messages)
		}
	}
}

func TestInAConversationACutReplyIsShownAndMarkedButNotUsed(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.Model.Answer(always(cutAfter("the first half")))
	s.run("", "chat", "go").expect(t, 0, "the first half", "cut off at the token limit")
	s.run("", "sessions", "show").expect(t, 0, "the first half", "cut off at the token limit")

	s.write("doc.txt", "whole")
	saves := s.write("saves.json", `{"tasks": [{"id": "a", "handler": "chat_completion", "next": "b"},
		{"id": "b", "handler": "tools", "tools": {"name": "local_fs", "tool_name": "write_file", "args_expr": "{path: 'doc.txt', content: text(tasks.a)}"}}]}`)
	if s.run("", "chat", "--auto", "--chain", saves, "go").expect(t, 1, "cut off"); s.read("doc.txt") != "whole" {
		t.Errorf("the file holds %q", s.read("doc.txt"))
	}
}

// toolLoop is a loop of two rounds, whose limit leads to a task.
func toolLoop(name, atLimit, more string) string {
	return fmt.Sprintf(`
		{"id": "%[1]s", "handler": "chat_completion", "execute_config": {"tools": ["echo"]}, "transition": {"branches": [
		  {"operator": "equals", "when": "tool_call", "goto": "%[1]s_act"}, {"operator": "default"}]}},
		{"id": "%[1]s_act", "handler": "execute_tool_calls", %[3]s "transition": {"branches": [
		  {"operator": "edge_traversed_at_least", "edge": "%[1]s->%[1]s_act", "when": "2", "goto": "%[2]s"}, {"operator": "default", "goto": "%[1]s"}]}}`,
		name, atLimit, more)
}

// callsUntil gives a model that calls a tool whenever it can, up to some request.
func callsUntil(last int) func(mockmodel.Request) mockmodel.Reply {
	return func(r mockmodel.Request) mockmodel.Reply {
		if len(r.Tools) == 0 || r.Number > last {
			return mockmodel.Say("where it stands")
		}
		return mockmodel.Use("echo", `{"input": "again"}`)
	}
}

func TestALoopThatEndsAtItsLimitFailsTheRun(t *testing.T) {
	t.Parallel()
	const sumUp = `, {"id": "sum", "handler": "chat_completion"}`
	for name, c := range map[string]struct {
		tasks string
		code  int
		want  string
	}{
		"at once":          {toolLoop("a", "end", ""), 1, "limit of 2 rounds"},
		"after a summary":  {toolLoop("a", "sum", "") + sumUp, 1, "Where the work stands: where it stands"},
		"by a condition":   {strings.Replace(toolLoop("a", "end", ""), `"operator": "edge_traversed_at_least", "edge": "a->a_act", "when": "2"`, `"if": "len(output.Messages) > 4"`, 1), 1, "the limit on rounds"},
		"in a lane":        {`{"id": "m", "handler": "map", "over": "[input]", "on_error": "collect", "run": [` + toolLoop("a", "end", "") + `]}`, 4, "1 of 1 items failed"},
		"by design":        {toolLoop("a", "sum", `"allow_failure": true,`) + sumUp, 0, "where it stands"},
		"finished by more": {toolLoop("a", "b", "") + "," + toolLoop("b", "end", ""), 0, "where it stands"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t)
			s.Model.Answer(callsUntil(3))
			s.runTasks(c.tasks, "go").expect(t, c.code, c.want)
		})
	}
}

func TestCallsThatNothingRunsFailTheRun(t *testing.T) {
	t.Parallel()
	const asks = `{"id": "a", "handler": "chat_completion", "execute_config": {"tools": ["echo"]}`
	for tasks, code := range map[string]int{
		asks + `}`: 1,
		asks + `, "next": "b"}, {"id": "b", "handler": "eval", "expr": "text(tasks.a)"}`:                                     1,
		`{"id": "m", "handler": "map", "over": "[input]", "run": [` + asks + `}]}`:                                           1,
		`{"id": "m", "handler": "chain", "next": "b", "run": [` + asks + `}]}, {"id": "b", "handler": "execute_tool_calls"}`: 0,
	} {
		s := newSandbox(t)
		s.Model.Answer(callsUntil(1))
		if got := s.runTasks(tasks, "go"); got.Code != code || strings.Contains(got.Stderr, "no task ran the call") != (code == 1) {
			t.Errorf("%s: %+v", tasks, got)
		}
	}
}

func TestACutSummaryReplacesNothing(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("ok"), cutAfter("The user asked for"), mockmodel.Say("ok"))
	s.mustRun("chat", "Never touch production.")
	s.run("", "chat", "/compact").expect(t, 1, "cut off")
	s.mustRun("chat", "next")
	if sent := string(s.Model.Requests()[2].Body); !strings.Contains(sent, "Never touch production.") || strings.Contains(sent, "The user asked for") {
		t.Errorf("the next request is %s", sent)
	}
}
