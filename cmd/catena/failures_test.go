package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

// everyTenthFails is a body that fails for each tenth item.
const everyTenthFails = `[{"id": "a", "handler": "eval", "expr": "input",
	"transition": {"branches": [{"if": "input % 10 == 0", "goto": "b"}, {"operator": "default"}]}},
	{"id": "b", "handler": "raise_error", "prompt_template": "no {{.input}}"}]`

func TestAMapTellsOfTheFailuresThatItCollected(t *testing.T) {
	t.Parallel()
	each := func(more string) string {
		return `{"id": "each", "handler": "map", "over": "1..2000", ` + more + `, "run": ` + everyTenthFails + `}`
	}
	collects := each(`"on_error": "collect"`)
	for name, c := range map[string]struct {
		tasks string
		code  int
		want  string
	}{
		"all":               {collects, 4, "catena: 200 of 2,000 items failed\n"},
		"within a count":    {each(`"max_failures": 200`), 0, "200 of 2,000 items failed, which max_failures allows"},
		"within a share":    {each(`"max_failures": "10%"`), 0, "which max_failures allows"},
		"past a count":      {each(`"max_failures": 199`), 1, "more than 199 of 2,000 items failed"},
		"past a share":      {each(`"max_failures": 0.05`), 1, "more than 100 of 2,000 items failed"},
		"in a body":         {`{"id": "body", "handler": "chain", "run": [` + collects + `]}`, 4, "200 of 2,000 items failed"},
		"in another's lane": {`{"id": "twice", "handler": "map", "over": "1..2", "run": [` + collects + `]}`, 4, "400 of 4,000 items failed"},
		"a parallel": {`{"id": "both", "handler": "parallel", "on_error": "collect", "run": {
			"a": [{"id": "a", "handler": "eval", "expr": "[9, {error: 'no 10'}]"}], "b": [{"id": "b", "handler": "raise_error"}]}}`, 4, "1 of 2 items failed"},
	} {
		t.Run(name, func(t *testing.T) {
			got := newEmptySandbox(t).runTasks(c.tasks)
			if got.expect(t, c.code, c.want); strings.Contains(got.Stdout, `9,{"error":`) != (c.code != 1) {
				t.Errorf("the results are %.200q", got.Stdout)
			}
		})
	}
}

func TestAMapThatWasStoppedAndHandledReplaysTheSame(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("noted"))
	s.runTasks(`{"id": "each", "handler": "map", "over": "1..100", "max_failures": 2, "transition": {"on_failure": "note"}, "run": `+everyTenthFails+`},
		{"id": "note", "handler": "prompt_to_string", "prompt_template": "{{.last_error}}", "next": "sure"},
		{"id": "sure", "handler": "ask", "next": "out"},
		{"id": "out", "handler": "eval", "expr": "tasks.each_error"}`).expect(t, 3)
	s.run("", "approvals", "respond", s.ids("approvals", "list")[0], "--answer", "yes").expect(t, 0, s.Model.Requests()[0].Last().Content)
}

func TestABadKeyStopsAMapWhichCanBeResumed(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		if r.Number > 10 {
			return mockmodel.Reply{Status: 401, Error: "Incorrect API key provided"}
		}
		return mockmodel.Say("ok")
	})
	s.runTasks(`{"id": "each", "handler": "map", "over": "1..100", "on_error": "collect", "concurrency": 1, "run": [
		{"id": "a", "handler": "prompt_to_string", "retry_on_failure": 2, "transition": {"on_failure": "b"}},
		{"id": "b", "handler": "eval", "expr": "'unknown'"}]}`).expect(t, 1, "Incorrect API key", "catena resume")
	s.Model.Answer(mockmodel.Always(mockmodel.Say("ok")))
	s.run("", "resume", "--last").expect(t, 0, fmt.Sprintf(`[%s"ok"]`, strings.Repeat(`"ok",`, 99)))
	if got := len(s.Model.Requests()); got != 101 {
		t.Errorf("%d requests, want one for each item and one refused", got)
	}
}
