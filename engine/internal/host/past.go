package host

import (
	"fmt"
	"sync"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
)

// A Past is what earlier passes over a run recorded. It is filled before the
// run starts and only read after. A nil Past is empty.
type Past struct {
	journal *journal.Journal
	records map[engine.Address][]journal.Record // the latest of each type
	// retried marks the steps around a failure that is tried again.
	retried  map[engine.Address]bool
	settings sync.Map // by digest
}

// NewPast returns an empty Past that reads blobs from a journal.
func NewPast(j *journal.Journal) *Past {
	return &Past{journal: j, records: map[engine.Address][]journal.Record{}}
}

// Apply takes the run's next record into account.
func (p *Past) Apply(r journal.Record) {
	if resumed, ok := r.Event.(engine.RunResumed); ok {
		p.retried = map[engine.Address]bool{}
		if resumed.Retry != "" {
			p.forget(resumed.Retry)
		}
		return
	}
	at := r.Event.Address()
	for i, old := range p.records[at] {
		if old.Event.Type() == r.Event.Type() {
			p.records[at][i] = r
			return
		}
	}
	p.records[at] = append(p.records[at], r)
}

// forget drops a fatal failure, and its echoes in the steps around it, so that
// it is tried again. Lanes that failed beside it get another try too.
func (p *Past) forget(failure engine.Address) {
	var others []engine.Address
	for end := 1; end <= len(failure); end++ {
		at := failure[:end]
		if !at.Contains(failure) || p.retried[at] && at != failure {
			continue
		}
		p.retried[at] = true
		var kept []journal.Record
		for _, r := range p.records[at] {
			switch e := r.Event.(type) {
			case journal.ForkFailed:
				others = append(others, e.Causes...)
			case engine.StepEnded, engine.LaneEnded:
			case engine.StepStarted, engine.LaneStarted, engine.Forked, journal.Began:
				kept = append(kept, r)
			default:
				if at != failure {
					kept = append(kept, r)
				}
			}
		}
		p.records[at] = kept
	}
	for _, other := range others {
		p.forget(other)
	}
}

// recalled finds the event of a type at an address, and the fingerprint of its request.
func recalled[E engine.Event](p *Past, at engine.Address) (event E, request uint32, found bool) {
	if p == nil {
		return event, 0, false
	}
	for _, r := range p.records[at] {
		if event, found = r.Event.(E); found {
			return event, r.Request, true
		}
	}
	return event, 0, false
}

// holds reports whether an earlier pass stored this very event.
func (p *Past) holds(e engine.Event) bool {
	if p == nil {
		return false
	}
	for _, r := range p.records[e.Address()] {
		if r.Event.Type() == e.Type() {
			return outcomeIn(r.Event) == outcomeIn(e)
		}
	}
	return false
}

// finished reports whether the step or call that an event is part of is over for good.
func (p *Past) finished(e engine.Event) bool {
	switch e.(type) {
	case engine.StepStarted, engine.StepEnded:
		ended, _, _ := recalled[engine.StepEnded](p, e.Address())
		return isFinal(ended.Outcome)
	case engine.Forked, engine.LaneStarted, engine.LaneEnded:
		// Progress through a fork that goes on counts the lanes that are done, too.
		step := e.Address()
		for step != "" && !p.holds(engine.StepStarted{Place: engine.Place{At: step}}) {
			step = step.Parent()
		}
		return p.finished(engine.StepEnded{Place: engine.Place{At: step}})
	case engine.CallDecided, engine.Asked, engine.CallStarted, engine.CallEnded:
		ended, _, _ := recalled[engine.CallEnded](p, e.Address())
		return isFinal(ended.Outcome)
	}
	return true
}

// TimedOut reports whether the time limit at an address ran out.
func (p *Past) TimedOut(at engine.Address) bool {
	return p.holds(journal.TimedOut{Place: engine.Place{At: at}})
}

// FailedLane gives the lane whose failure ended the fork at an address.
func (p *Past) FailedLane(at engine.Address) (lane int, found bool) {
	failed, _, found := recalled[journal.ForkFailed](p, at)
	return failed.Lane, found
}

func outcomeIn(e engine.Event) engine.Outcome {
	switch e := e.(type) {
	case engine.StepEnded:
		return e.Outcome
	case engine.LaneEnded:
		return e.Outcome
	case engine.Compacted:
		return e.Outcome
	case engine.CallEnded:
		return e.Outcome
	}
	return ""
}

func isFinal(o engine.Outcome) bool {
	return o == engine.Done || o == engine.Failed || o == engine.Denied
}

// diverged stops a run that asks for something else than its record answers.
func diverged(at engine.Address) error {
	err := fmt.Errorf("the run cannot be replayed: at %s it makes another request than the one recorded; if that task was edited, resume with --from naming it", at)
	return &engine.Halt{Err: &engine.Failure{Err: err}}
}
