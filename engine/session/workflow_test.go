package session_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/trace"
)

func (r *rig) run(chain string, input any) (*session.Session, session.Result, error) {
	s, _ := r.open("", session.Options{Purpose: config.ForRun, Chain: r.write("c.json", chain)})
	result, err := s.Run(r.Context(), input)
	return s, result, err
}

func echoing(q request) reply { return reply{text: "re: " + q.last()} }

func prompts(requests []request) (all []string) {
	for _, q := range requests {
		all = append(all, q.last())
	}
	slices.Sort(all)
	return all
}

func TestLanesInASubChainEachGetTheirOwnAnswer(t *testing.T) {
	r := newRig(t, echoing)
	lane := func(name string) string {
		return fmt.Sprintf(`[{"id": "think_%[1]s", "handler": "prompt_to_string", "prompt_template": "%[1]s", "next": "act_%[1]s"},
		  {"id": "act_%[1]s", "handler": "tools", "tools": {"name": "local_shell", "args_expr": "{command: 'echo %[1]s >> log'}"}, "output_template": "ran"}]`, name)
	}
	r.write("sub.json", `{"tasks": [{"id": "both", "handler": "parallel", "on_error": "collect", "next": "join",
	  "run": {"left": `+lane("left")+`, "right": `+lane("right")+`}},
	  {"id": "join", "handler": "prompt_to_string", "prompt_template": "join {{.both.right}} {{hasKey .both.left \"error\"}}"}]}`)
	s, result, _ := r.run(`{"tasks": [{"id": "sub", "handler": "chain", "run": "./sub.json"}]}`, "")
	if len(result.Waiting) != 2 {
		t.Fatalf("the run ended %s, waiting for %v", result.Outcome, result.Waiting)
	}
	for i, open := range result.Waiting {
		_, err := r.otherProcess().Answer(open.ID, engine.Answer{Approved: strings.Contains(open.Question.Verdict.Action.Command, "right")})
		r.check(err)
		if result, _ = s.Resume(t.Context()); len(result.Waiting) != 1-i {
			t.Fatalf("after %d answers the run is %s", i+1, result.Outcome)
		}
	}
	if got := prompts(r.taken()); !slices.Equal(got, []string{"join ran true", "left", "right"}) || r.read("log") != "right\n" {
		t.Errorf("the model got %q, and the log is %q", got, r.read("log"))
	}
}

func TestLanesThatFailedTogetherAreAllTriedAgain(t *testing.T) {
	var all sync.WaitGroup
	all.Add(3)
	r := newRig(t, func(request) reply {
		all.Done()
		all.Wait()
		return reply{status: 400, text: "down"}
	})
	s, _, err := r.run(`{"tasks": [{"id": "each", "handler": "map", "over": "input", "run": [{"id": "say", "handler": "prompt_to_string"}]}]}`, []any{"a", "b", "c"})
	r.wantError(err, `task "each": lane`, "down")
	r.setAnswer(echoing)
	result, err := s.Resume(t.Context())
	if r.check(err); result.Text != `["re: a","re: b","re: c"]` {
		t.Errorf("the output is %s", result.Text)
	}
}

const rating = `"output_schema": {"type": "object", "required": ["n"], "additionalProperties": false, "properties": {"n": {"type": "integer"}}}`

func TestTypedOutputIsFoundCheckedAndAskedForAgain(t *testing.T) {
	for name, c := range map[string]struct {
		replies []string
		want    string
	}{
		"bare":              {[]string{`{"n": 12345678901234567890}`}, `{"n":12345678901234567890}`},
		"fenced":            {[]string{"Sure [1]:\n```json\n{\"n\": 1}\n```\nDone."}, `{"n":1}`},
		"in prose":          {[]string{`It is {"n": 2}, I think.`}, `{"n":2}`},
		"two in prose":      {[]string{`Not {"n": 1} but {"n": 2}.`, `{"n": 2}`}, `{"n":2}`},
		"mended":            {[]string{`{"n": "one"}`, `no`, `{"n": 3}`}, `{"n":3}`},
		"part of broken":    {[]string{`{"all": [{"n": 1}, oops]}`, `{"n": 4}`}, `{"n":4}`},
		"invalid every try": {[]string{`{}`, `{}`, `{"n": 1, "b": 1, "a": 1}`}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, func(q request) reply { return reply{text: c.replies[(len(q.Messages)-2)/2]} })
			_, result, err := r.run(`{"tasks": [{"id": "rate", "handler": "chat_completion", `+rating+`}]}`, "rate it")
			if c.want == "" {
				r.wantError(err, "does not fit output_schema", "'a', 'b'")
			}
			if sent := len(r.taken()); result.Text != c.want || sent != len(c.replies) {
				t.Errorf("got %q and %v after %d requests", result.Text, err, sent)
			}
		})
	}
}

func TestAToolLoopRunsUnconstrainedAndEndsInTypedOutput(t *testing.T) {
	r := newRig(t, func(q request) reply {
		switch {
		case q.Raw.Format != nil:
			return reply{text: `{"n": 1}`}
		case len(q.Messages) == 2:
			return use("local_fs_list_dir", `{}`)
		}
		return reply{text: "There is one file."}
	})
	_, result, err := r.run(`{"tasks": [{"id": "look", "handler": "chat_completion", "execute_config": {"tools": ["local_fs"]}, `+rating+`,
	  "transition": {"branches": [{"operator": "equals", "when": "tool_call", "goto": "act"}, {"operator": "default", "goto": "end"}]}},
	  {"id": "act", "handler": "execute_tool_calls", "next": "look"}]}`, "count")
	r.check(err)
	var shapes []string
	for _, q := range r.taken() {
		shapes = append(shapes, fmt.Sprint(len(q.Tools) > 0, q.Raw.Format != nil))
	}
	if got := strings.Join(shapes, ", "); result.Text != `{"n":1}` || got != "true false, true false, false true" {
		t.Errorf("got %s from requests with tools and format: %s", result.Text, got)
	}
}

func TestASpentBudgetFailsTheRunWhateverHandlesFailures(t *testing.T) {
	const say, echo = `"handler": "prompt_to_string", "prompt_template": "hi"`, `"handler": "tools", "tools": {"name": "echo"}`
	for name, c := range map[string]struct{ budget, task string }{
		"steps": {`3`, echo}, "tokens": {`5`, say}, "tool_calls": {`2`, echo}, "time": {`"30ms"`, say},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, func(request) reply { return reply{text: "a reply of some length", hang: name == "time"} })
			r.write("sub.json", `{"budget": {"steps": 3}, "tasks": [{"id": "loop", `+c.task+`, "transition": {"on_failure": "loop", "branches": [{"operator": "default", "goto": "loop"}]}}]}`)
			_, result, err := r.run(fmt.Sprintf(`{"budget": {%q: %s}, "tasks": [
			  {"id": "each", "handler": "map", "over": "1..2", "run": "./sub.json", "on_error": "collect"}]}`, name, c.budget), "")
			if r.wantError(err, "budget for "+name); !errors.Is(err, engine.ErrStuck) || result.Outcome != engine.Failed {
				t.Errorf("the run ended %s with %v", result.Outcome, err)
			}
		})
	}
}

func TestABodyAddsOnlyItsAnswerToTheConversation(t *testing.T) {
	r := newRig(t, echoing)
	s, _ := r.open("", session.Options{Chain: r.write("c.json", `{"tasks": [{"id": "sub", "handler": "chain", "run": [
	  {"id": "draft", "handler": "chat_completion", "next": "polish"},
	  {"id": "polish", "handler": "chat_completion", "prompt_template": "polish {{.draft}}"}]}]}`)})
	r.say(s, "one")
	r.say(s, "two")
	if got := fmt.Sprint(r.taken()[2].Messages); got != "[{user one} {assistant re: polish re: one} {user two}]" {
		t.Errorf("the second turn starts from %s", got)
	}
}

func TestATraceGivesEachStepsValuesAndRunsNothing(t *testing.T) {
	r := newRig(t, func(q request) reply {
		if q.last() == "b" {
			return reply{status: 400, text: "no"}
		}
		return echoing(q)
	})
	_, result, err := r.run(`{"tasks": [{"id": "each", "handler": "map", "over": "input", "concurrency": 1, "on_error": "collect", "next": "n",
	  "run": [{"id": "say", "handler": "prompt_to_string"}]}, {"id": "n", "handler": "eval", "expr": "len(tasks.each)"}]}`, []any{"a", "b"})
	r.check(err)
	r.taken()
	tree, err := r.otherProcess().Trace(result.Run)
	r.check(err)
	tree.LoadValues(func(engine.Address) bool { return true }, func(_ engine.Address, value any) any { return value })
	var lines []string
	var walk func([]*trace.Step)
	walk = func(steps []*trace.Step) {
		for _, s := range steps {
			s = tree.Open(s)
			lines = append(lines, fmt.Sprintf("%s %s %.9s %d", s.At, s.Outcome, fmt.Sprint(s.Output), len(s.Effects)))
			walk(s.Steps)
		}
	}
	walk(tree.Steps)
	want := "each done [re: a ma 0|each[0] done re: a 0|each[0]/say done re: a 1|each[1] failed <nil> 0|each[1]/say failed <nil> 1|n done 2 0"
	if got := strings.Join(lines, "|"); got != want || tree.Output != 2 || tree.Usage != tree.Steps[0].Usage || len(r.taken()) != 0 {
		t.Errorf("the trace is %s, with the output %v", got, tree.Output)
	}
}
