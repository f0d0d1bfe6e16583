package engine_test

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm/mockmodel"
)

// turnsSent gives the messages of a request that follow the instruction.
func (r *rig) turnsSent(request int) string {
	var turns []string
	for _, message := range r.Model.Requests()[request].Messages {
		if message.Role != "system" {
			turns = append(turns, message.Role+":"+message.Content)
		}
	}
	return strings.Join(turns, "|")
}

func TestEveryHandlerShowsTheNearestExamplesLast(t *testing.T) {
	for _, handler := range []string{"chat_completion", "agent", "route", "prompt_to_string", "prompt_to_int"} {
		r := newRig(t, mockmodel.Say("1"))
		r.runTasks(`{"id": "a", "handler": "`+handler+`", "nearest": 2,
			"examples": [{"input": "lost card", "output": 1}, {"input": "hello", "output": 1}, {"input": "new card", "output": "2"}],
			"transition": {"branches": [{"operator": "equals", "when": "1"}, {"operator": "equals", "when": "2"}, {"operator": "default"}]}}`,
			"I lost my card").expect(t, engine.Done)
		if got := r.turnsSent(0); got != "user:new card|assistant:2|user:lost card|assistant:1|user:I lost my card" {
			t.Errorf("%s sent %s", handler, got)
		}
	}
}

func TestExamplesNeverEnterTheHistory(t *testing.T) {
	r := newRig(t, mockmodel.Say("first"), mockmodel.Say("second"))
	r.runTasks(`{"id": "a", "handler": "chat_completion", "next": "b", "examples": [{"input": "x", "output": "1"}, {"input": "y", "output": "2"}]},
		{"id": "b", "handler": "chat_completion"}`, "y").expect(t, engine.Done, "second")
	if got := r.turnsSent(0); got != "user:x|assistant:1|user:y|assistant:2|user:y" {
		t.Errorf("the first task sent %s", got)
	}
	if got := r.turnsSent(1); !strings.HasPrefix(got, "user:y|assistant:first") {
		t.Errorf("the second task sent %s", got)
	}
}

func TestComputedExamplesAreHeldToAComputedSchema(t *testing.T) {
	const tasks = `{"id": "rows", "handler": "eval", "expr": "[{input: 'q', output: input}]", "next": "each"},
		{"id": "each", "handler": "map", "over": "['item']", "run": [
			{"id": "a", "handler": "chat_completion", "schema_expr": "{enum: ['yes', 'no']}", "examples": {"expr": "tasks.rows"}}]}`
	r := newRig(t, mockmodel.Say(`"maybe"`), mockmodel.Say(`"no"`))
	r.runTasks(tasks, "yes").expect(t, engine.Done)
	if got := r.turnsSent(1); !strings.HasPrefix(got, `user:q|assistant:"yes"|user:item|assistant:"maybe"|user:`) {
		t.Errorf("the second try sent %s", got)
	}
	newRig(t).runTasks(tasks, "perhaps").expect(t, engine.Failed, `examples: example 1 ("q"): the output does not fit`)
}

func TestAnAgentKeepsItsExamplesInEveryRound(t *testing.T) {
	r := newRig(t, mockmodel.Use("read_file", `{"path": "note.txt"}`), mockmodel.Say("done"))
	r.write("note.txt", "grey goose")
	r.runTasks(`{"id": "a", "handler": "agent", "execute_config": {"tools": ["local_fs"]},
		"examples": {"nearest": 1, "list": [{"input": "grey goose", "output": "bird"}, {"input": "red apple", "output": "fruit"}]}}`,
		"an apple").expect(t, engine.Done, "done")
	if got := r.turnsSent(1); !strings.HasPrefix(got, "user:red apple|assistant:fruit|user:an apple|assistant:") || strings.Count(got, "fruit") != 1 {
		t.Errorf("the second round sent %s", got)
	}
}
