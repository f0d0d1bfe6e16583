package temporal

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/testsuite"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
)

func TestFinishedLanesTakeNoMoreOfATimeBudgetInTheNextWorkflow(t *testing.T) {
	r := newRig(t)
	// Each reply claims the minutes that its prompt names. Two slots get through 4, 1, 1, 1, 1 in four.
	r.prepare = func(env *testsuite.TestWorkflowEnvironment) {
		env.RegisterActivityWithOptions(func(_ context.Context, in order[llm.Request]) (out outcome[llm.Reply], err error) {
			out.Value.Message = &llm.Message{Role: llm.Assistant, Content: in.Within.String()}
			out.Took, err = time.ParseDuration(in.What.Messages[0].Content + "m")
			return out, err
		}, activity.RegisterOptions{Name: generateActivity, DisableAlreadyRegisteredCheck: true})
	}
	r.cramped = true
	ended := r.runText(`{"budget": {"time": "10m"}, "tasks": [
		{"id": "each", "handler": "map", "over": "[4, 1, 1, 1, 1]", "concurrency": 2, "next": "left", "run": [{"id": "take", "handler": "prompt_to_string"}]},
		{"id": "left", "handler": "prompt_to_string", "prompt_template": "0"}]}`)
	if ended.Text != "6m0s" {
		t.Errorf("the time left is %q %s", ended.Text, ended.Error)
	}
}

func TestTheSameLimitRunsOutInTheNextWorkflow(t *testing.T) {
	record := newRecord()
	outerRunsOut := func(startOfInner time.Duration) bool {
		outer := (&workflowLane{record: record, worked: new(time.Duration)}).limitedTo("outer", time.Minute)
		*outer.worked = startOfInner
		return errors.Is(outer.limitedTo("inner", 10*time.Second).account("reply inner", 0, true), outer.limit.halt)
	}
	if !outerRunsOut(51*time.Second) || !outerRunsOut(49*time.Second) {
		t.Error("the chain would take another path")
	}
}

func TestAnAnswerComesTooLateWhileAWorkflowDrains(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.opts.Auto = false
	r.opts.Policy = r.write("policy.json", `{"default_action": "allow", "rules": [{"match": "local_fs.*", "action": "approve", "timeout_s": 1}]}`)
	graph := r.load(r.write("chain.json", `{"tasks": [{"id": "all", "handler": "parallel", "run": {
		"asks": [{"id": "write", "handler": "tools", "tools": {"name": "local_fs", "tool_name": "write_file", "args": {"path": "marks", "content": "x"}}}],
		"drains": [{"id": "a", "handler": "prompt_to_string", "prompt_template": "a", "next": "b"}, {"id": "b", "handler": "prompt_to_string"}],
		"holds": [{"id": "slow", "handler": "prompt_to_string", "prompt_template": "slow"}]}}]}`))
	var refusals *[]string
	r.prepare = func(env *testsuite.TestWorkflowEnvironment) {
		if r.continued > 0 {
			return
		}
		asked, answered := make(chan struct{}), make(chan struct{})
		env.RegisterActivityWithOptions(func(_ context.Context, in order[llm.Request]) (outcome[llm.Reply], error) {
			if in.What.Messages[0].Content == "slow" {
				<-answered
			} else {
				<-asked
			}
			return outcome[llm.Reply]{Value: llm.Reply{Message: &llm.Message{Role: llm.Assistant, Content: "ok"}}}, nil
		}, activity.RegisterOptions{Name: generateActivity, DisableAlreadyRegisteredCheck: true})
		env.SetOnTimerScheduledListener(func(string, time.Duration) {
			env.SetOnTimerScheduledListener(nil)
			env.SetContinueAsNewSuggested(true)
			close(asked)
			refusals = r.answerAfter(env, 1200*time.Millisecond, engine.Approval, engine.Answer{Approved: true})
			env.RegisterDelayedCallback(func() { close(answered) }, 1300*time.Millisecond)
		})
	}
	ended := r.run(Submission{Graph: graph, Input: ""})
	if !strings.Contains(ended.Error, "nobody approved the call in time") || r.marks() != "" || strings.Join(*refusals, "") != tooLate {
		t.Errorf("%s: %s; the marks are %q, and the refusals %q", ended.Outcome, ended.Error, r.marks(), *refusals)
	}
}
