package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/acpclient"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
)

// A visit is one run of an outside agent, and its [acpclient.Host]. All that happens in it has
// an address that no earlier pass has used, so nothing in it is ever answered from the record.
type visit struct {
	*engine.Delegation
	lane  *localLane
	at    engine.Address
	agent string
	// stop ends the agent, and makes an error the call's own.
	stop context.CancelCauseFunc
	hide func(string) string

	mu     sync.Mutex
	places int
	calls  int64
	// message is what the agent has said since its last call, or nil.
	message *stream
	since   time.Time
}

// delegate makes the call that runs an outside agent. Its error is a Halt.
func (l *localLane) delegate(at engine.Address, call engine.Invocation) (engine.CallResult, error) {
	ctx, stop := context.WithCancelCause(l.ctx)
	defer stop(nil)
	v := &visit{Delegation: call.Delegation, lane: l.under(ctx), agent: call.Tool, stop: stop, since: time.Now()}
	for n := 0; v.at == "" || l.Past.holds(journal.AgentVisited{Place: engine.Place{At: v.at}}); n++ {
		v.at = at.Nth(n)
	}
	if err := cmp.Or(l.Log.Add(journal.AgentVisited{Place: engine.Place{At: v.at}}), v.refusal(at)); err != nil {
		return engine.NotRun.Result(), err
	}
	var outcome acpclient.Outcome
	run := effects.StandIn{Perform: func(context.Context) (string, error) {
		program, its, err := l.Effects.ForAgent(v.agent, call.Action)
		if err != nil {
			return "", err
		}
		v.lane.Effects, v.hide = its, program.Hide
		outcome, err = acpclient.Run(ctx, program, v, acpclient.Task{Prompt: v.Prompt, Correct: v.correct})
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			return "", errors.New(program.Hide(err.Error()))
		}
		return outcome.Answer, nil
	}}
	result, err := l.Effects.StandingIn(run).Call(l.ctx, Card(l.Log.Run, at), call, func(string) {})
	v.settle(outcome.Usage)
	if cause := context.Cause(ctx); isHalt(cause) && l.ctx.Err() == nil {
		result, err = engine.NotFinished.Result(), cause
	} else {
		err = storageFailed(err)
	}
	result.Bill = &engine.Bill{Usage: outcome.Usage, Calls: v.calls}
	return result, err
}

// refusal is the error of a purse that is spent.
func (v *visit) refusal(at engine.Address) (spent error) {
	for _, purse := range v.lane.Purses {
		spent = cmp.Or(spent, purse.Refuse(at))
	}
	return spent
}

func (v *visit) check(err error) {
	if err != nil {
		v.stop(err)
	}
}

func (v *visit) correct(answer string) (prompt string) {
	if v.Correct != nil {
		prompt = v.Correct(answer)
	}
	if prompt != "" {
		v.lane.Log.announce(engine.Retrying{Place: engine.Place{At: v.next(0)}, Reason: "the answer does not fit output_schema"})
	}
	return prompt
}

// next ends the message under way, counts some calls, and gives the address of what follows.
func (v *visit) next(calls int64) engine.Address {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.endMessage(llm.Usage{})
	v.calls += calls
	return v.newPlace()
}

func (v *visit) newPlace() engine.Address {
	v.places++
	return v.at.Nth(v.places - 1)
}

func (v *visit) Say(delta llm.Delta) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.message == nil && strings.TrimSpace(delta.Text+delta.Thought) == "" {
		return
	}
	if v.message == nil {
		v.message = &stream{log: v.lane.Log, place: engine.Place{At: v.newPlace()}}
	}
	v.message.text.WriteString(delta.Text)
	v.message.thought.WriteString(delta.Thought)
	if e := Delta(v.message.place, v.Show, delta); e != nil {
		v.lane.Log.delta(e)
	}
}

func (v *visit) endMessage(usage llm.Usage) {
	if m := v.message; m != nil {
		reply := llm.Reply{Model: "acp/" + v.agent, Usage: usage, Message: &llm.Message{Role: llm.Assistant, Content: m.text.String(), Thinking: m.thought.String()}}
		v.check(v.lane.Log.Add(engine.Replied{Place: m.place, Reply: reply, Show: v.Show, Took: time.Since(v.since)}))
	}
	v.message, v.since = nil, time.Now()
}

// settle records the agent's last message, and with it all that the agent has used.
func (v *visit) settle(usage llm.Usage) {
	for _, purse := range v.lane.Purses {
		purse.Pay(usage)
	}
	if v.message == nil && usage != (llm.Usage{}) {
		v.check(v.lane.Log.Add(engine.Charged{Place: engine.Place{At: v.at}, Usage: usage}))
	}
	v.endMessage(usage)
}

func (v *visit) Plan(tasks []engine.Todo) {
	v.lane.Log.announce(engine.TasksUpdated{Place: engine.Place{At: v.next(0)}, Tasks: tasks})
}

func (v *visit) Make(ctx context.Context, call tools.Call, watch acpclient.Watcher) engine.CallResult {
	return v.pass(agentCall{localLane: v.lane, ctx: ctx, effects: v.lane.Effects, watch: watch}, call)
}

func (v *visit) Permit(ctx context.Context, act acpclient.Act, perform func(context.Context) (string, error)) engine.CallResult {
	standIn := effects.StandIn{Change: act.Change, Perform: func(ctx context.Context) (string, error) {
		said, err := perform(ctx)
		return v.hide(said), err
	}}
	return v.pass(agentCall{localLane: v.lane, ctx: ctx, effects: v.lane.Effects.StandingIn(standIn)}, act.Call)
}

func (v *visit) pass(host agentCall, call tools.Call) engine.CallResult {
	host.at, host.agent = v.next(1), v.agent
	result, err := engine.CallResult{}, v.refusal(host.at)
	if err == nil {
		result, err = v.Gate(host, host.at, call)
	}
	if err != nil && host.ctx.Err() == nil {
		v.stop(err)
	}
	v.check(v.lane.Log.Flush())
	if err != nil {
		return engine.NotRun.Result()
	}
	return result
}

// MakePermitted records nothing: the act's own call is open, and stands for this one.
func (v *visit) MakePermitted(ctx context.Context, call tools.Call, watch acpclient.Watcher) engine.CallResult {
	its, card := v.lane.Effects.WithoutUndo(), Card(v.lane.Log.Run, v.at)
	verdict, err := its.Decide(ctx, card, call)
	if v.check(storageFailed(err)); err != nil || verdict.Invalid != "" {
		return engine.CallResult{Result: tools.Result{Text: verdict.Invalid}, Outcome: engine.Failed}
	}
	verdict.Action.Change = nil
	watch.Start()
	result, err := its.Call(ctx, card, engine.Invocation{Call: verdict.Call, Action: verdict.Action}, watch.Write)
	v.check(storageFailed(err))
	return result
}

// Witness stops an agent that has done what the policy denies. It is too late to refuse that.
func (v *visit) Witness(act acpclient.Act, result engine.CallResult) {
	at, call := v.next(1), engine.Invocation{Call: act.Call, Hidden: v.Show == chains.ShowNone}
	verdict, wouldHave, err := v.lane.Effects.Witnessed(act)
	result.Text = tools.Truncate(v.hide(result.Text), maxWitnessedBytes)
	log := v.lane.Log
	v.check(cmp.Or(storageFailed(err), log.Add(call.Decided(at, verdict)), log.Add(engine.CallStarted{Place: engine.Place{At: at}}),
		log.Add(call.Ended(at, result)), log.Flush()))
	if wouldHave.Action == policies.Deny && result.Outcome == engine.Done {
		v.stop(fmt.Errorf("the agent %q was stopped, since it made a call that the policy denies (%s): %s\n"+
			"Set it to ask before it acts, or run it with --sandbox", v.agent, wouldHave.Rule, verdict.Action.Title))
	}
	v.check(v.Count(at))
}

// maxWitnessedBytes is the most that is kept of the result of a call that an agent made unasked.
const maxWitnessedBytes = 32 << 10

// An agentCall is the Host on which the gate takes one call of an outside agent.
// What lies at other addresses, as the hooks do, is left to the lane.
type agentCall struct {
	*localLane
	at      engine.Address
	agent   string
	ctx     context.Context // ends the call alone
	effects *effects.Effects
	watch   acpclient.Watcher
}

func (c agentCall) Decide(at engine.Address, call engine.Invocation) (engine.Verdict, error) {
	lane := *c.localLane
	if at == c.at {
		lane.Effects = c.effects
	}
	return lane.Decide(at, call)
}

// Ask cannot leave a question open, since the agent would not be there for the answer.
func (c agentCall) Ask(at engine.Address, q engine.Question) (answer engine.Answer, err error) {
	if at != c.at || c.Effects.Grants(*q.Verdict) {
		return c.localLane.Ask(at, q)
	}
	ctx := c.ctx
	if limit := q.Timeout(); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	if err = engine.ErrSuspended; c.Run.Ask != nil {
		answer, err = c.askLive(ctx, at, q)
	}
	switch {
	case err == nil:
		return c.heed(q, answer)
	case errors.Is(err, engine.ErrSuspended):
		fix := "Run it in a terminal, allow the call in the policy, or use --auto. Under --sandbox, commands and edits in the project need no approval"
		if q.Verdict.Decision.PersonOnly {
			fix = "Only a person can allow that. Run it in a terminal, or use --auto, which refuses the call and lets the agent go on"
		}
		return answer, fmt.Errorf("the agent %q needs an approval that nobody is here to give, and cannot wait for one: %s\n%s", c.agent, q.Verdict.Action.Title, fix)
	case err != nil && ctx.Err() != nil && c.ctx.Err() == nil:
		return engine.Answer{By: engine.ByTimeout}, nil
	case errors.Is(err, context.Canceled):
		return answer, &engine.Halt{Err: err}
	}
	return answer, err
}

func (c agentCall) Call(at engine.Address, call engine.Invocation) (engine.CallResult, error) {
	if at != c.at {
		return c.localLane.Call(at, call)
	}
	place := engine.Place{At: at}
	if err := cmp.Or(c.stopped(), c.Log.Add(engine.CallStarted{Place: place}), c.Log.Flush()); err != nil {
		return engine.CallResult{}, cmp.Or(c.Log.Add(call.Ended(at, engine.NotRun.Result())), err)
	}
	c.watch.Start()
	result, err := c.effects.Call(c.ctx, Card(c.Log.Run, at), call, func(text string) {
		c.watch.Write(text)
		c.Log.delta(engine.OutputDelta{Place: place, Text: text})
	})
	if err != nil {
		result = engine.NotRun.Result()
	}
	return result, cmp.Or(c.Log.Add(call.Ended(at, result)), storageFailed(err))
}
