package trace

import (
	"iter"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
)

type builder struct {
	*Trace
	steps   map[engine.Address]*Step
	effects map[engine.Address]*Effect
	secrets []redact.Secret // that the replay came across
}

func newBuilder() *builder {
	return &builder{Trace: &Trace{}, steps: map[engine.Address]*Step{}, effects: map[engine.Address]*Effect{}}
}

// Of gives the steps and effects of a run that is not in the journal. It has no graph and no values.
func Of(events iter.Seq2[time.Time, engine.Event]) *Trace {
	b := newBuilder()
	for now, event := range events {
		b.take(journal.Record{Time: now, Event: event})
	}
	return b.Trace
}

func (b *builder) take(r journal.Record) {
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

func (b *builder) takeEffect(event engine.Event, now time.Time) {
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

func (b *builder) takeValues(event engine.Event) {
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
func (b *builder) owner(at engine.Address) *Step {
	for at != "" && b.steps[at] == nil {
		at = at.Parent()
	}
	return b.steps[at]
}

func (b *builder) open(step *Step, now time.Time) {
	siblings := &b.Steps
	if parent := b.owner(step.At); parent != nil {
		siblings = &parent.Steps
	}
	step.Started, b.steps[step.At], *siblings = now, step, append(*siblings, step)
}

func (b *builder) close(at engine.Address, now time.Time, outcome engine.Outcome, failure string) *Step {
	step := b.steps[at]
	step.Ended, step.Outcome, step.Error = now, outcome, failure
	return step
}

func (b *builder) effect(at engine.Address) *Effect {
	if b.effects[at] == nil {
		b.effects[at] = &Effect{At: at}
		if step := b.owner(at); step != nil {
			step.Effects = append(step.Effects, b.effects[at])
		}
	}
	return b.effects[at]
}

func (b *builder) spend(at engine.Address, usage llm.Usage) {
	b.Usage = b.Usage.Plus(usage)
	for step := b.owner(at); step != nil; step = b.owner(step.At.Parent()) {
		step.Usage = step.Usage.Plus(usage)
	}
}
