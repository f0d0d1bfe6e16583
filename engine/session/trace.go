package session

import (
	"iter"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/host"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
)

// A Trace is all that is known of a run. Its values are those of a chain:
// [engine.Plain] makes them plain JSON.
type Trace struct {
	RunInfo
	Graph  *chains.Graph  `json:"-"`
	Policy string         `json:"policy,omitempty"`
	Input  any            `json:"input"`
	Vars   map[string]any `json:"vars,omitempty"`
	Output any            `json:"output,omitempty"`
	Error  string         `json:"error,omitempty"`
	Usage  llm.Usage      `json:"usage"`
	// Passes are the times in which a process worked on the run.
	Passes []Span  `json:"passes"`
	Steps  []*Step `json:"steps"`

	past   *host.Past
	clock  time.Time
	hooked bool

	redactor *redact.Redactor
}

// HasHooks reports whether hooks were set when the run started.
func (t *Trace) HasHooks() bool { return t.hooked }

// Surroundings gives what the step at an address saw of the world outside the run.
func (t *Trace) Surroundings(at engine.Address) (_ chains.Surroundings, found bool) {
	setting, err := t.past.Replayer(t.clock, nil).Begin(at, 0)
	return setting.Surroundings, err == nil
}

// TimedOut reports whether the time limit at an address ran out.
func (t *Trace) TimedOut(at engine.Address) bool { return t.past.TimedOut(at) }

// FailedLane gives the index of the lane whose failure stopped the others at an address.
func (t *Trace) FailedLane(at engine.Address) (lane int, found bool) { return t.past.FailedLane(at) }

// A Span is a stretch of time.
type Span struct {
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
}

// A Step is one visit to a task or, if Task is empty, one lane of a map or a parallel.
type Step struct {
	At      engine.Address `json:"at"`
	Task    string         `json:"task,omitempty"`
	Handler chains.Handler `json:"handler,omitempty"`
	Label   string         `json:"label,omitempty"` // of a lane
	Span
	// Outcome is empty if the step has not ended.
	Outcome engine.Outcome `json:"outcome,omitempty"`
	Error   string         `json:"error,omitempty"`
	Next    string         `json:"next,omitempty"`
	Input   any            `json:"input,omitempty"`
	Output  any            `json:"output,omitempty"`
	// Usage includes that of the steps inside.
	Usage   llm.Usage `json:"usage,omitzero"`
	Effects []*Effect `json:"effects,omitempty"`
	// Steps are the lanes of a map or a parallel, or the steps of a lane or a sub-chain.
	Steps []*Step `json:"steps,omitempty"`
}

// An Effect is a model request, a tool call or a question. Where a resumed run
// tried one again, only the last try is here.
type Effect struct {
	At engine.Address `json:"at"`
	// Span starts, for a call that ran, when its tool did: the wait for an approval is outside it.
	Span
	// A model request has a Reply or an Error.
	Reply *llm.Reply `json:"reply,omitempty"`
	Error string     `json:"error,omitempty"`
	// A tool call has a Verdict, and a Result once it has ended.
	Verdict *engine.Verdict    `json:"verdict,omitempty"`
	Result  *engine.CallResult `json:"result,omitempty"`
	// Question is that of an ask task. Answer is to that, or to a call's approval.
	Question *engine.Question `json:"question,omitempty"`
	Answer   *engine.Answer   `json:"answer,omitempty"`
}

// Trace reads a run from the journal. It runs no model and no tool, and hides the run's secrets.
func (h *Home) Trace(runID string) (*Trace, error) {
	b := newTraceBuilder()
	run, err := h.recall(runID, b.take)
	if err != nil {
		return nil, err
	}
	if b.Graph, _, err = h.storedChain(run.plan); err != nil {
		return nil, err
	}
	if b.Vars, err = run.plan.Options.readVars(b.Graph); err != nil {
		return nil, err
	}
	_ = run.restore(h.Secrets()) // without one, the values are those that its mark gives
	if b.Input, err = run.input(); err != nil {
		return nil, err
	}
	b.RunInfo = runInfoOf(run.store, run.row, run.plan.Options.Dir, false)
	b.Policy, b.Error = run.plan.Options.Policy, run.ended.Error
	b.past, b.clock, b.hooked = run.past, run.clock(), len(run.plan.Features.Hooks) > 0

	// A run that did not finish ends this replay with an error too.
	output, _ := engine.Run(run.past.Replayer(run.clock(), b.takeValues), b.Graph, engine.Input{Value: b.Input, Vars: b.Vars, Features: run.plan.Features})
	b.Output = output.Value
	return h.redacted(run.store, b.Trace, b.secrets)
}

type traceBuilder struct {
	*Trace
	steps   map[engine.Address]*Step
	effects map[engine.Address]*Effect
	secrets []redact.Secret // that the replay came across
}

func newTraceBuilder() *traceBuilder {
	return &traceBuilder{Trace: &Trace{}, steps: map[engine.Address]*Step{}, effects: map[engine.Address]*Effect{}}
}

// TraceOf gives the steps and effects of a run that is not in the journal. It has no graph and no values.
func TraceOf(records iter.Seq[Record]) *Trace {
	b := newTraceBuilder()
	for r := range records {
		b.take(journal.Record{Time: r.Time, Event: r.Event})
	}
	return b.Trace
}

func (b *traceBuilder) take(r journal.Record) {
	switch e := r.Event.(type) {
	case engine.RunStarted, engine.RunResumed:
		b.Passes = append(b.Passes, Span{Started: r.Time})
	case engine.StepStarted:
		b.open(&Step{At: e.At, Task: e.Task, Handler: e.Handler}, r.Time)
	case engine.LaneStarted:
		b.open(&Step{At: e.At, Label: e.Label}, r.Time)
	case engine.StepEnded:
		b.close(e.At, r.Time, e.Outcome, e.Error).Next = e.Next
	case engine.LaneEnded:
		b.close(e.At, r.Time, e.Outcome, e.Error)
	default:
		b.takeEffect(e, r.Time)
	}
	if n := len(b.Passes); n > 0 {
		b.Passes[n-1].Ended = r.Time
	}
}

func (b *traceBuilder) takeEffect(event engine.Event, now time.Time) {
	switch e := event.(type) {
	case engine.Replied:
		if !e.Interrupted {
			*b.effect(e.At) = Effect{At: e.At, Span: Span{now.Add(-e.Took), now}, Reply: &e.Reply}
			b.spend(e.At, e.Usage)
		}
	case journal.GenerateFailed:
		*b.effect(e.At) = Effect{At: e.At, Span: Span{now.Add(-e.Took), now}, Error: e.Error}
	case engine.CallDecided:
		*b.effect(e.At) = Effect{At: e.At, Span: Span{Started: now}, Verdict: &e.Verdict}
	case engine.CallStarted:
		b.effect(e.At).Started = now
	case engine.CallEnded:
		call := b.effect(e.At)
		call.Result, call.Ended = &e.CallResult, now
	case engine.Asked:
		if e.Kind == engine.Inquiry {
			*b.effect(e.At) = Effect{At: e.At, Span: Span{Started: now}, Question: &e.Question}
		}
	case engine.Answered:
		asked := b.effect(e.At)
		if asked.Answer = &e.Answer; asked.Question != nil {
			asked.Ended = now
		}
	}
}

func (b *traceBuilder) takeValues(event engine.Event) {
	step := b.steps[event.Address()]
	switch e := event.(type) {
	case engine.StepEnded:
		step.Input, step.Output = e.Input, e.Output
	case engine.LaneEnded:
		step.Input, step.Output = e.Input, e.Output
	case engine.SecretsFound:
		b.secrets = append(b.secrets, e.Secrets...)
	}
}

// owner finds the step or lane that an address is, or lies in.
func (b *traceBuilder) owner(at engine.Address) *Step {
	for at != "" && b.steps[at] == nil {
		at = at.Parent()
	}
	return b.steps[at]
}

func (b *traceBuilder) open(step *Step, now time.Time) {
	siblings := &b.Steps
	if parent := b.owner(step.At); parent != nil {
		siblings = &parent.Steps
	}
	step.Started, b.steps[step.At], *siblings = now, step, append(*siblings, step)
}

func (b *traceBuilder) close(at engine.Address, now time.Time, outcome engine.Outcome, failure string) *Step {
	step := b.steps[at]
	step.Ended, step.Outcome, step.Error = now, outcome, failure
	return step
}

func (b *traceBuilder) effect(at engine.Address) *Effect {
	if b.effects[at] == nil {
		b.effects[at] = &Effect{At: at}
		if step := b.owner(at); step != nil {
			step.Effects = append(step.Effects, b.effects[at])
		}
	}
	return b.effects[at]
}

func (b *traceBuilder) spend(at engine.Address, usage llm.Usage) {
	b.Usage = b.Usage.Plus(usage)
	for step := b.owner(at); step != nil; step = b.owner(step.At.Parent()) {
		step.Usage = step.Usage.Plus(usage)
	}
}
