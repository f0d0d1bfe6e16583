package engine_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/engine/session"
)

const echoAgent = `"id": "work", "handler": "agent", "execute_config": {"tools": ["echo"]}`

var echoCall = mockmodel.Use("echo", `{"input": "ping"}`)

// callsWhileItCan is a model that never finishes by itself.
func callsWhileItCan(last string) func(mockmodel.Request) mockmodel.Reply {
	return func(req mockmodel.Request) mockmodel.Reply {
		if len(req.Tools) > 0 {
			return echoCall
		}
		return mockmodel.Say(last)
	}
}

func TestAgentTaskGivesItsAnswer(t *testing.T) {
	r := newRig(t, echoCall, mockmodel.Say("APPROVED"))
	r.runTasks(`{`+echoAgent+`, "max_rounds": 1, "transition": {"branches": [{"operator": "equals", "when": "APPROVED", "goto": "say"}]}},
		{"id": "say", "handler": "noop", "prompt_template": "{{.work}}!", "next": "row"},
		{"id": "row", "handler": "eval", "expr": "[tasks.work, tasks.say]"}`, "go").expect(t, engine.Done, `["APPROVED","APPROVED!"]`)
	if last := r.Model.Requests()[1].Last(); last.Role != "tool" || !strings.Contains(last.Content, "ping") {
		t.Errorf("the second request ends with %+v", last)
	}
}

func TestAgentTaskInAMapGivesTypedAnswers(t *testing.T) {
	r := newRig(t)
	r.Model.Answer(func(req mockmodel.Request) mockmodel.Reply {
		if req.Last().Role == "user" {
			return echoCall
		}
		return mockmodel.Say(`{"item": "` + req.Messages[1].Content + `"}`)
	})
	r.runTasks(`{"id": "each", "handler": "map", "over": "lines(input)", "run": [{`+echoAgent+`, "output_schema": {"type": "object"}}]}`, "a\nb").
		expect(t, engine.Done, `[{"item":"a"},{"item":"b"}]`)
}

func TestAgentTaskAtItsLimit(t *testing.T) {
	for name, c := range map[string]struct {
		rest, last string
		outcome    engine.Outcome
		said       []string
	}{
		"fails":          {`}`, "half", engine.Failed, []string{"limit of 2 rounds", "Where the work stands: half"}},
		"is not retried": {`, "retry_on_failure": 2}`, "half", engine.Failed, []string{"limit of 2 rounds"}},
		"fails if typed": {`, "output_schema": {"type": "object"}}`, `{"a":1}`, engine.Failed, []string{`stands: {"a":1}`}},
		"is allowed":     {`, "allow_failure": true}`, "half", engine.Done, []string{"half", "stopped after 2 rounds"}},
		"is handled": {`, "transition": {"on_failure": "mend"}}, {"id": "mend", "handler": "eval", "expr": "'got ' + tasks.work"}`,
			"half", engine.Done, []string{"got half"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Model.Answer(callsWhileItCan(c.last))
			r.runTasks(`{`+echoAgent+`, "max_rounds": 2`+c.rest, "go").expect(t, c.outcome, c.said...)
			requests := r.Model.Requests()
			if len(requests) != 4 || !strings.Contains(requests[3].Last().Content, "no more tool calls") {
				t.Errorf("%d requests, and the last ends with %q", len(requests), requests[len(requests)-1].Last().Content)
			}
		})
	}
}

func TestAgentTaskResumesAtTheRoundThatFailed(t *testing.T) {
	r := newRig(t, echoCall, mockmodel.Reply{Status: 400, Error: "broken"}, mockmodel.Say("done"))
	r.runTasks(`{`+echoAgent+`}`, "go").expect(t, engine.Failed, "broken")
	r.resume().expect(t, engine.Done, "done")
	if n := len(r.Model.Requests()); n != 3 {
		t.Errorf("%d requests", n)
	}
}

func TestAgentTaskTimeoutCoversAllRounds(t *testing.T) {
	r := newRig(t, echoCall, mockmodel.Reply{Hold: true})
	r.runTasks(`{`+echoAgent+`, "timeout": "300ms", "transition": {"on_failure": "late"}}, {"id": "late", "handler": "eval", "expr": "last_error"}`, "go").
		expect(t, engine.Done, "300ms")
}

func TestAgentTaskKeepsAConversation(t *testing.T) {
	r := newRig(t)
	r.Model.Answer(callsWhileItCan("half"))
	var streamed, notices string
	s, err := r.home.NewSession(session.Options{
		Dir: r.dir, Purpose: config.ForChat, Auto: true, Chain: r.write("chain.json", `{"tasks": [{`+echoAgent+`, "max_rounds": 1}]}`),
		Show: func(record session.Record) {
			switch e := record.Event.(type) {
			case engine.TextDelta:
				streamed += e.Text
			case engine.Noticed:
				notices += e.Text
			}
		},
	})
	r.check(err)
	r.outcomeOf(s.Prompt(t.Context(), engine.Prompt{{Text: "go"}})).expect(t, engine.Done)
	if streamed != "half" || !strings.Contains(notices, "Paused after 1 round of") {
		t.Errorf("streamed %q, with the notices %q", streamed, notices)
	}
	r.Model.Answer(mockmodel.Always(mockmodel.Say("done")))
	r.outcomeOf(s.Prompt(t.Context(), engine.Prompt{{Text: "continue"}})).expect(t, engine.Done)
	var roles []string
	for _, m := range r.Model.Requests()[3].Messages {
		roles = append(roles, m.Role)
	}
	if want := []string{"user", "assistant", "tool", "assistant", "tool", "assistant", "user"}; !slices.Equal(roles, want) {
		t.Errorf("the next turn sends %v", roles)
	}
}
