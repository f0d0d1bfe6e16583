package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestACutReplyFailsItsTask(t *testing.T) {
	t.Parallel()
	for _, task := range []string{
		`"handler": "prompt_to_string"`, `"handler": "prompt_to_int"`, `"handler": "chat_completion"`,
		`"handler": "chat_completion", "output_schema": {"type": "integer"}`,
		`"handler": "route", "transition": {"branches": [{"operator": "equals", "when": "12"}]}`,
		`"handler": "chain", "run": "agent"`,
		`"handler": "map", "over": "[input]", "run": [{"id": "b", "handler": "chat_completion"}]`,
	} {
		s := newRig(t)
		s.Model.Answer(mockmodel.Always(mockmodel.CutAfter("12")))
		got := s.runTasks(`{"id": "a", `+task+`}`, "count")
		if got.expect(t, engine.Failed, "cut off at the token limit"); got.Text != "" {
			t.Errorf("%s printed %q", task, got.Text)
		}
	}
}

func TestACutReplyIsAskedForAgainFromItsStart(t *testing.T) {
	t.Parallel()
	s := newRig(t, mockmodel.CutAfter("the first"), mockmodel.Say("the whole"), mockmodel.CutAfter("the first"), mockmodel.Say("all of it"))
	s.runTasks(`{"id": "a", "handler": "chat_completion", "retry_on_failure": 1}`, "go").expect(t, engine.Done, "the whole")
	s.runTasks(`{"id": "a", "handler": "chat_completion"}`, "go").expect(t, engine.Failed)
	s.resume().expect(t, engine.Done, "all of it")
	for _, request := range s.Model.Requests() {
		if len(request.Messages) != 1 {
			t.Errorf("request %d has %+v", request.Number, request.Messages)
		}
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
		ends  engine.Outcome
		want  string
	}{
		"at once":          {toolLoop("a", "end", ""), engine.Failed, "limit of 2 rounds"},
		"after a summary":  {toolLoop("a", "sum", "") + sumUp, engine.Failed, "Where the work stands: where it stands"},
		"by a condition":   {strings.Replace(toolLoop("a", "end", ""), `"operator": "edge_traversed_at_least", "edge": "a->a_act", "when": "2"`, `"if": "len(output.Messages) > 4"`, 1), engine.Failed, "the limit on rounds"},
		"in a lane":        {`{"id": "m", "handler": "map", "over": "[input]", "on_error": "collect", "run": [` + toolLoop("a", "end", "") + `]}`, engine.Done, "1 of 1 items failed"},
		"by design":        {toolLoop("a", "sum", `"allow_failure": true,`) + sumUp, engine.Done, "where it stands"},
		"finished by more": {toolLoop("a", "b", "") + "," + toolLoop("b", "end", ""), engine.Done, "where it stands"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRig(t)
			s.Model.Answer(callsUntil(3))
			s.runTasks(c.tasks, "go").expect(t, c.ends, c.want)
		})
	}
}

func TestCallsThatNothingRunsFailTheRun(t *testing.T) {
	t.Parallel()
	const asks = `{"id": "a", "handler": "chat_completion", "execute_config": {"tools": ["echo"]}`
	for tasks, ends := range map[string]engine.Outcome{
		asks + `}`: engine.Failed,
		asks + `, "next": "b"}, {"id": "b", "handler": "eval", "expr": "text(tasks.a)"}`:                                     engine.Failed,
		`{"id": "m", "handler": "map", "over": "[input]", "run": [` + asks + `}]}`:                                           engine.Failed,
		`{"id": "m", "handler": "chain", "next": "b", "run": [` + asks + `}]}, {"id": "b", "handler": "execute_tool_calls"}`: engine.Done,
	} {
		s := newRig(t)
		s.Model.Answer(callsUntil(1))
		if got := s.runTasks(tasks, "go"); got.Outcome != ends || strings.Contains(got.said, "no task ran the call") != (ends == engine.Failed) {
			t.Errorf("%s: %+v", tasks, got)
		}
	}
}
