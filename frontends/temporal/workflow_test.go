package temporal

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
)

const marking = `{"tasks": [{"id": "mark", "handler": "tools", "timeout": "1m", "tools": {"name": "local_shell", "args": {"command": "echo x >> marks"}}}]}`

// answerAfter sends answers to the one open question, and gives why each was refused.
func (r *rig) answerAfter(env *testsuite.TestWorkflowEnvironment, wait time.Duration, kind engine.QuestionKind, answers ...engine.Answer) *[]string {
	var refusals []string
	refused := func(err error) {
		if failed, ok := errors.AsType[*temporal.ApplicationError](err); ok {
			refusals = append(refusals, failed.Type())
		}
	}
	env.RegisterDelayedCallback(func() {
		var open []session.Approval
		value, err := env.QueryWorkflow(questionsQuery)
		if err = errors.Join(err, value.Get(&open)); err != nil || len(open) != 1 || open[0].Question.Kind != kind {
			r.Errorf("the open questions are %+v, %v", open, err)
			return
		}
		for _, answer := range answers {
			env.UpdateWorkflow(answerUpdate, "", &testsuite.TestUpdateCallback{
				OnAccept: func() {}, OnReject: refused, OnComplete: func(_ any, err error) { refused(err) },
			}, open[0].ID, answer)
		}
	}, wait)
	return &refusals
}

func TestAnApprovalMayTakeDaysAndOnlyTheFirstAnswerCounts(t *testing.T) {
	r := newRig(t)
	r.opts.Auto = false
	var refusals *[]string
	r.prepare = func(env *testsuite.TestWorkflowEnvironment) {
		refusals = r.answerAfter(env, 72*time.Hour, engine.Approval,
			engine.Answer{Approved: true, Value: json.RawMessage("1")}, engine.Answer{Approved: true}, engine.Answer{})
	}
	if ended := r.runText(marking); ended.Outcome != engine.Done || r.marks() != "x\n" {
		t.Errorf("%s: %s; the marks are %q", ended.Outcome, ended.Error, r.marks())
	}
	if got := strings.Join(*refusals, " "); got != misfit+" "+alreadySettled {
		t.Errorf("the refusals are %q", got)
	}
}

func TestAnApprovalExpiresAsThePolicySays(t *testing.T) {
	r := newRig(t)
	r.opts.Auto = false
	r.opts.Policy = r.write("policy.json", `{"rules": [{"tools": "local_shell", "tool": "local_shell", "action": "approve", "timeout_s": 60}]}`)
	if ended := r.runText(marking); !strings.Contains(ended.Error, "nobody approved the call in time") || r.marks() != "" {
		t.Errorf("%s: %s; the marks are %q", ended.Outcome, ended.Error, r.marks())
	}
}

func TestAQuestionOutlivesItsWorkflow(t *testing.T) {
	r := newRig(t)
	r.cramped = true
	r.prepare = func(env *testsuite.TestWorkflowEnvironment) {
		r.answerAfter(env, time.Hour, engine.Inquiry, engine.Answer{Approved: true, Value: json.RawMessage(`"yes"`)})
	}
	ended := r.runText(`{"tasks": [{"id": "both", "handler": "parallel", "run": {
		"asks": [{"id": "sure", "handler": "ask", "prompt_template": "Sure?", "choices": ["yes", "no"]}],
		"works": [{"id": "a", "handler": "prompt_to_string", "prompt_template": "a", "next": "b"}, {"id": "b", "handler": "prompt_to_string"}]}}]}`)
	if ended.Text != `{"asks":"yes","works":"re: re: a"}` || r.continued == 0 {
		t.Errorf("after %d workflows: %s %s", r.continued+1, ended.Text, ended.Error)
	}
}

// dieOnce replaces an activity with one whose first worker is lost after it has done the work.
func dieOnce[In, Out any](env *testsuite.TestWorkflowEnvironment, name string, do func(context.Context, In) (Out, error)) {
	var died atomic.Bool
	env.RegisterActivityWithOptions(func(ctx context.Context, in In) (Out, error) {
		out, err := do(ctx, in)
		if !died.Swap(true) {
			err = errors.New("the worker died")
		}
		return out, err
	}, activity.RegisterOptions{Name: name, DisableAlreadyRegisteredCheck: true})
}

func TestALostCommandIsPutToAPersonEvenUnderAuto(t *testing.T) {
	for again, want := range map[bool]string{false: "x\n", true: "x\nx\n"} {
		r := newRig(t)
		r.prepare = func(env *testsuite.TestWorkflowEnvironment) {
			dieOnce(env, callActivity, carryOut(activities{worker: r.worker()}.call))
			r.answerAfter(env, time.Hour, engine.UnknownOutcome, engine.Answer{Approved: again})
		}
		if ended := r.runText(marking); ended.Outcome != engine.Done || r.marks() != want {
			t.Errorf("again %v: %s: %s; the marks are %q", again, ended.Outcome, ended.Error, r.marks())
		}
	}
}

func TestALostReplyOrReadIsTriedAgainUnasked(t *testing.T) {
	r := newRig(t)
	r.prepare = func(env *testsuite.TestWorkflowEnvironment) {
		a := activities{worker: r.worker()}
		dieOnce(env, callActivity, carryOut(a.call))
		dieOnce(env, generateActivity, carryOut(a.generate))
	}
	chain, err := os.ReadFile("testdata/chains/agent.json")
	r.check(err)
	ended := r.runText(string(chain))
	if ended.Text != "saw: the note" || r.requests.Load() != 3 {
		t.Errorf("%q %s, after %d requests", ended.Text, ended.Error, r.requests.Load())
	}
}

func TestCancellingAndTheRunsTimeLimitStopAWaitingRun(t *testing.T) {
	r := newRig(t)
	r.opts.Auto = false
	graph := r.load(r.write("chain.json", marking))
	if ended := r.run(Submission{Graph: graph, Input: "", Timeout: time.Hour}); ended.Error != "timed out after 1h0m0s" {
		t.Errorf("with a limit: %s: %s", ended.Outcome, ended.Error)
	} else if !errors.Is(ended.err(), engine.TimeoutError{Limit: time.Hour}) {
		t.Errorf("a follower gets %#v, not the timeout", ended.err())
	}
	r.prepare = func(env *testsuite.TestWorkflowEnvironment) {
		env.RegisterDelayedCallback(env.CancelWorkflow, time.Hour)
	}
	if ended := r.run(Submission{Graph: graph, Input: ""}); ended.Outcome != engine.Cancelled || r.marks() != "" {
		t.Errorf("cancelled: %s: %s", ended.Outcome, ended.Error)
	}
}

func TestASubmitterCannotLoosenThePolicy(t *testing.T) {
	r := newRig(t)
	var reached atomic.Bool
	private := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer private.Close()
	for _, limits := range []string{`{"_allowed_hosts": "127.0.0.1"}`, `{"_denied_hosts": ""}`} {
		ended := r.runText(`{"tasks": [{"id": "get", "handler": "tools", "execute_config": {"tools_policies": {"webtools": ` + limits + `}},
			"tools": {"name": "webtools", "tool_name": "web_get", "args": {"url": "` + private.URL + `"}}}]}`)
		if !strings.Contains(ended.Error, "Denied by policy") || reached.Load() {
			t.Errorf("%s opened the worker's network: %s", limits, ended.Error)
		}
	}

	r.opts.Auto = false
	w := r.worker()
	call := tools.Call{Toolset: "local_shell", Tool: "local_shell", Args: json.RawMessage(`{"command": "echo x >> marks"}`), Configured: true}
	ruling := w.Decide(t.Context(), call, nil)
	if ruling.Decision.Action != policies.Approve || ruling.Always != nil {
		t.Errorf("a command that claims to be a hook: %+v", ruling)
	}
	if result := w.Call(t.Context(), engine.Invocation{Call: call, Action: ruling.Action}, false, nil); result.Outcome != engine.Denied || r.marks() != "" {
		t.Errorf("a call that only a laxer worker allowed: %+v", result)
	}
}

func TestTheWorkersHooksGuardCalls(t *testing.T) {
	r := newRig(t)
	r.check(r.home.Config().Update(func(c *config.Config) error {
		c.Hooks = append(c.Hooks, config.Hook{On: "before_tool", Command: "echo not today; exit 1"})
		return nil
	}))
	r.opts.Policy = r.write("policy.json", `{"default_action": "deny", "rules": [{"match": "local_*.*", "if": "!(toJSON(args) contains 'today')", "action": "allow"}]}`)
	if ended := r.runText(marking); !strings.Contains(ended.Error, "A hook refused the call, and it did not run: not today") || r.marks() != "" {
		t.Errorf("%s: %s", ended.Outcome, ended.Error)
	}
}

func TestTheLimitOnItemsBindsOnlyTheLocalHost(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	ended := r.runText(`{"tasks": [
		{"id": "each", "handler": "map", "over": "0..100000", "next": "out", "run": [{"id": "same", "handler": "noop"}]},
		{"id": "out", "handler": "eval", "expr": "[len(tasks.each), tasks.each == 0..100000]"}]}`)
	if ended.Text != "[100001,true]" {
		t.Errorf("%s %s", ended.Text, ended.Error)
	}
}

func TestAnItemThatIsTooLargeIsRefusedByName(t *testing.T) {
	r := newRig(t)
	const want = `item 2 of 101, which starts "bigbigbig`
	items := make([]any, 101)
	items[1] = strings.Repeat("big", maxItemBytes/2)
	graph := r.load(r.write("chain.json", `{"tasks": [{"id": "each", "handler": "map", "over": "input.items", "run": [{"id": "a", "handler": "chat_completion"}]}]}`))
	if _, _, err := (Submission{Graph: graph, Input: items}).encode("run"); !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), want) {
		t.Errorf("as the input: %v", err)
	}
	if ended := r.run(Submission{Graph: graph, Input: map[string]any{"items": items}}); !strings.Contains(ended.Error, want) || r.requests.Load() > 0 {
		t.Errorf("inside the input: %s", ended.Error)
	}
}

func TestAPageIsNotSentTheWholeList(t *testing.T) {
	r := newRig(t)
	var largest int
	r.prepare = func(env *testsuite.TestWorkflowEnvironment) {
		env.SetOnChildWorkflowStartedListener(func(_ *workflow.Info, _ workflow.Context, args converter.EncodedValues) {
			var input []byte
			r.check(args.Get(new(job), &input))
			largest = max(largest, len(input))
		})
	}
	ended := r.runText(`{"tasks": [{"id": "list", "handler": "eval", "expr": "1..2000", "next": "each"},
		{"id": "each", "handler": "map", "over": "tasks.list", "run": [{"id": "same", "handler": "noop"}]}]}`)
	if ended.Outcome != engine.Done || largest == 0 || largest > 1000 {
		t.Errorf("%s: %s; the largest page took %d bytes", ended.Outcome, ended.Error, largest)
	}
}

func TestOnlyTheFirstPagesAskAWorkerForItsSettings(t *testing.T) {
	r := newRig(t)
	var lookUps int
	r.prepare = func(env *testsuite.TestWorkflowEnvironment) {
		env.SetOnActivityStartedListener(func(info *activity.Info, _ context.Context, _ converter.EncodedValues) {
			if info.ActivityType.Name == settingActivity {
				lookUps++
			}
		})
	}
	ended := r.runText(`{"tasks": [{"id": "each", "handler": "map", "over": "1..200", "concurrency": 1,
		"run": [{"id": "which", "handler": "noop", "prompt_template": "{{var:model}}"}]}]}`)
	if !strings.HasSuffix(ended.Text, `"m","m"]`) || lookUps != 1 {
		t.Errorf("after %d look-ups: %.50s %s", lookUps, ended.Text, ended.Error)
	}
}

func TestALayoutKeepsToItsLimits(t *testing.T) {
	for _, items := range []int{smallMap + 1, 999, 10_000, 1_000_000, 10_000_000} {
		for _, inFlight := range []int{1, 7, 33, DefaultInFlight, MaxInFlight} {
			l := layOut(items, 4, inFlight)
			if l.lanes < 1 || l.window*l.lanes > inFlight || l.window > pagesAtOnce || divideUp(items, l.size) > usualPages {
				t.Errorf("%d items, %d in flight: %+v", items, inFlight, l)
			}
		}
	}
}

func TestAParcelIsHeldUntilItsRunHasEnded(t *testing.T) {
	env := newEnvironment()
	start := env.Now()
	env.RegisterActivityWithOptions(func(string) (bool, error) { return env.Now().Sub(start) < 60*time.Hour, nil }, activity.RegisterOptions{Name: isOpenActivity})
	env.ExecuteWorkflow(parcelWorkflow)
	if held := env.Now().Sub(start); env.GetWorkflowError() != nil || held.Round(time.Hour) != 72*time.Hour {
		t.Errorf("held for %v: %v", held, env.GetWorkflowError())
	}
}

func TestANewerFormatFailsTheTaskAndNotTheRun(t *testing.T) {
	env := newEnvironment()
	env.ExecuteWorkflow(runWorkflow, job{Version: formatVersion + 1}, []byte("{}"), (*memory)(nil))
	if err := env.GetWorkflowError(); !temporal.IsPanicError(err) || !strings.Contains(err.Error(), "upgrade the workers") {
		t.Error(err)
	}
}

func TestAPagesProgressFitsInlineWhateverHasFailed(t *testing.T) {
	r := newRig(t)
	graph := r.load(r.write("chain.json", `{"tasks": [{"id": "each", "handler": "map", "over": "input", "run": [{"id": "a", "handler": "noop"}]}]}`))
	batch, err := engine.OpenBatch(graph, encode(map[string]any{"task": graph.Tasks[0].Pos}))
	r.check(err)
	x := &execution{memory: &memory{}}
	x.page = &page{memory: x.memory, batch: batch}
	for range largestPage {
		x.Items = append(x.Items, &item{Output: json.RawMessage("{}"), Error: "no"})
	}
	s, err := x.status(0)
	if size := len(encode(s)); err != nil || size > inlineBytes || s.Progress.Count == 0 || len(s.Progress.Failed) != s.Progress.Count {
		t.Errorf("%d bytes tell of %d items, %v", size, s.Progress.Count, err)
	}
}

func TestAWorkerClosesOnlyOnceItsCommandsHaveEnded(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	w := r.worker()
	call := callOrder{Toolset: "local_shell", Tool: "local_shell",
		Args: `{"command": "trap 'sleep 0.3; echo ended >> marks; exit' TERM; touch started; while true; do sleep 0.05; done"}`}.call()
	ctx, cancel := context.WithCancel(t.Context())
	go w.Call(ctx, engine.Invocation{Call: call, Action: w.Decide(ctx, call, nil).Action}, true, nil)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(r.opts.Dir, "started")); err == nil {
			break
		}
	}
	cancel()
	if w.Close(); r.marks() != "ended\n" {
		t.Errorf("the marks are %q", r.marks())
	}
}
