package trace

import (
	"iter"
	"slices"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/llm"
)

// A builder makes records into the steps inside a root.
type builder struct {
	root    *Step
	passes  []Span
	steps   map[engine.Address]*Step
	effects map[engine.Address]*Effect
	// folds leaves out the insides of a map's lanes, and skipsEffects every effect.
	folds, skipsEffects bool
	steered             bool
}

func newBuilder(root engine.Address) *builder {
	b := &builder{root: &Step{At: root}, effects: map[engine.Address]*Effect{}}
	b.steps = map[engine.Address]*Step{root: b.root}
	return b
}

// Of gives the steps and effects of a run that is not in the journal. It has no graph and no values.
func Of(events iter.Seq2[time.Time, engine.Event]) *Trace {
	b := newBuilder("")
	for now, event := range events {
		b.take(journal.Stored{Record: journal.Record{Time: now, Event: event}})
	}
	return b.trace()
}

// orderLanes undoes the order in which lanes happened to start.
func (b *builder) orderLanes() {
	for _, step := range b.steps {
		if step.Handler.Forks() {
			slices.SortStableFunc(step.Steps, func(x, y *Step) int { return step.forked.CompareLanes(x.At, y.At) })
		}
	}
}

func (b *builder) trace() *Trace {
	b.orderLanes()
	return &Trace{Passes: b.passes, Steps: b.root.Steps, Usage: b.root.Usage, Steered: b.steered}
}

func (b *builder) take(r journal.Stored) {
	switch e := r.Event.(type) {
	case engine.RunStarted, engine.RunResumed:
		b.passes = append(b.passes, Span{Started: r.Time})
	case engine.Replied, engine.Charged:
		b.spend(e.Address(), engine.PaidIn(e))
	case engine.Steered:
		b.steered = b.steered || !e.Refused
	}
	if n := len(b.passes); n > 0 {
		b.passes[n-1].Ended = r.Time
	}
	at := r.Event.Address()
	if at.IsInline() && b.root.At == "" {
		b.frameInline(r)
	}
	owner := b.owner(at)
	if owner.folded && owner.At != at {
		owner.inside.Add(r.Position)
		return
	}
	switch e := r.Event.(type) {
	case engine.StepStarted:
		b.open(owner, &Step{At: at, Task: e.Task, Handler: e.Handler}, r.Time)
	case engine.Forked:
		owner.forked = e
	case engine.LaneStarted:
		b.open(owner, &Step{At: at, Label: e.Label, folded: b.folds && owner.Handler == chains.Map}, r.Time)
	case engine.StepEnded:
		owner.close(r.Time, e.Outcome, e.Error)
		owner.Next = e.Next
	case engine.LaneEnded:
		owner.close(r.Time, e.Outcome, e.Error)
	case journal.Sent, engine.Replied, journal.GenerateFailed, engine.CallDecided, engine.CallStarted, engine.CallEnded, engine.Asked, engine.Answered:
		if b.skipsEffects {
			owner.inside.Add(r.Position)
		} else {
			b.takeEffect(e, r.Time)
		}
	}
}

// frameInline gives the call of a slash command's shell line a step of its own, since only steps are shown.
func (b *builder) frameInline(r journal.Stored) {
	at := r.Event.Address()
	if b.steps[at] == nil {
		b.open(b.root, &Step{At: at, Task: "(shell line)", Handler: chains.Tools}, r.Time)
	}
	if ended, ok := r.Event.(engine.CallEnded); ok {
		b.steps[at].close(r.Time, ended.Outcome, "")
	}
}

func (b *builder) takeEffect(event engine.Event, now time.Time) {
	switch e := event.(type) {
	case engine.Replied:
		if !e.Interrupted {
			*b.effect(e.At) = Effect{At: e.At, Span: Span{now.Add(-e.Took), now}, Reply: &e.Reply}
		}
	case journal.Sent:
		step := b.owner(e.At)
		step.sent = append(step.sent, e)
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
		asked.Answer = &e.Answer
		if asked.Question != nil {
			asked.Ended = now
		}
	}
}

// owner finds the step or lane that an address is, or lies in.
func (b *builder) owner(at engine.Address) *Step {
	for around := range at.Outward() {
		if step := b.steps[around]; step != nil {
			return step
		}
	}
	return b.root
}

func (b *builder) open(parent, step *Step, now time.Time) {
	step.Started = now
	b.steps[step.At] = step
	parent.Steps = append(parent.Steps, step)
}

func (s *Step) close(now time.Time, outcome engine.Outcome, failure string) {
	s.Ended, s.Outcome, s.Error = now, outcome, failure
}

func (b *builder) effect(at engine.Address) *Effect {
	if b.effects[at] == nil {
		b.effects[at] = &Effect{At: at}
		step := b.owner(at)
		step.Effects = append(step.Effects, b.effects[at])
	}
	return b.effects[at]
}

func (b *builder) spend(at engine.Address, usage llm.Usage) {
	for step := b.owner(at); step != b.root; step = b.owner(step.At.Parent()) {
		step.Usage = step.Usage.Plus(usage)
	}
	b.root.Usage = b.root.Usage.Plus(usage)
}
