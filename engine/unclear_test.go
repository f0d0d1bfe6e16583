package engine_test

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestAnUnclearReplyIsAskedForAgainAndThenFails(t *testing.T) {
	t.Parallel()
	const (
		ends   = `{"id": "low", "handler": "eval", "expr": "'took low'"}, {"id": "high", "handler": "eval", "expr": "'took high'"}`
		labels = `{"operator": "equals", "when": "safe", "goto": "low"}, {"operator": "equals", "when": "unsafe", "goto": "high"}`
	)
	for name, c := range map[string]struct{ tasks, unclear, clear, want string }{
		"a route":  {`{"id": "a", "handler": "route", "transition": {"branches": [` + labels + `]}}, ` + ends, "This is not safe.", "Unsafe.", "took high"},
		"a number": {`{"id": "a", "handler": "prompt_to_int"}`, "Of the 3 files, 2 fail", "1,200", "1200"},
		"a branch": {`{"id": "a", "handler": "prompt_to_string", "transition": {"branches": [
			{"operator": "gt", "when": "5", "goto": "high"}, {"operator": "default", "goto": "low"}]}}, ` + ends, "Score (1-10): 8", "8/10", "took high"},
		"JSON": {`{"id": "a", "handler": "chat_completion", "output_schema": {"type": "array"}}`, `["a"], and else []`, `["a"]`, `["a"]`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRig(t, mockmodel.Say(c.unclear), mockmodel.Say(c.clear))
			s.runTasks(c.tasks, "judge it").expect(t, engine.Done, c.want)
			s.Model.Answer(mockmodel.Always(mockmodel.Say(c.unclear)))
			if s.runTasks(c.tasks, "judge it").expect(t, engine.Failed, "after 3 tries"); len(s.Model.Requests()) != 5 {
				t.Errorf("%d requests, want 2 and 3", len(s.Model.Requests()))
			}
		})
	}
}

func TestARouteIsHeldToItsLabelsAndTakesItsDefaultIfUnclear(t *testing.T) {
	t.Parallel()
	s := newRig(t, mockmodel.Say(`"none of these"`))
	s.Model.Answer(mockmodel.Always(mockmodel.Say("This is not safe.")))
	const tasks = `{"id": "a", "handler": "route", "transition": {"branches": [
		{"operator": "equals", "when": "safe"}, {"operator": "contains", "when": "safe"}, {"operator": "default", "goto": "b"}]}},
		{"id": "b", "handler": "eval", "expr": "'by default'"}`
	s.runTasks(tasks, "judge it").expect(t, engine.Done, "by default")
	if body := string(s.Model.Requests()[0].Body); !strings.Contains(body, `"enum":["safe","none of these"]`) {
		t.Errorf("the request is not held to the labels: %s", body)
	}
	s.runTasks(tasks, "judge it").expect(t, engine.Done, "by default", "takes its default branch")
}

func TestATextThatIsNoNumberTakesNoDefault(t *testing.T) {
	t.Parallel()
	s := newRig(t)
	const tasks = `{"id": "a", "handler": "eval", "expr": "input", "transition": {"branches": [
		{"operator": "gt", "when": "5"}, {"operator": "equals", "when": "n/a"}, {"operator": "default"}]}}`
	s.runTasks(tasks, "3 or 8").expect(t, engine.Failed, "cannot compare")
	s.runTasks(tasks, "n/a").expect(t, engine.Done)
	s.runTasks(tasks, "3").expect(t, engine.Done)
}
