package host

import (
	"fmt"
	"slices"
	"sync"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
)

// A Past is what earlier passes over a run recorded. It is filled before the
// run starts and only read after. A nil Past is empty.
type Past struct {
	journal *journal.Journal
	records map[engine.Address][]pastRecord // the latest of each type
	// marked is set from the first [journal.Format] on.
	marked bool
	// retried marks the steps around a failure that is tried again.
	retried  map[engine.Address]bool
	settings sync.Map // by digest
}

type pastRecord struct {
	journal.Record
	format1 bool
}

// NewPast returns an empty Past that reads blobs from a journal.
func NewPast(j *journal.Journal) *Past {
	return &Past{journal: j, records: map[engine.Address][]pastRecord{}}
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
	if _, ok := r.Event.(journal.Format); ok {
		p.marked = true
		return
	}
	at, record := r.Event.Address(), pastRecord{r, !p.marked}
	for i, old := range p.records[at] {
		if old.Event.Type() == r.Event.Type() {
			p.records[at][i] = record
			return
		}
	}
	p.records[at] = append(p.records[at], record)
}

// forget drops a fatal failure, and its echoes in the steps around it, so that
// it is tried again. Lanes that failed beside it get another try too.
func (p *Past) forget(failure engine.Address) {
	var others []engine.Address
	for _, at := range slices.Backward(slices.Collect(failure.Outward())) {
		if p.retried[at] && at != failure {
			continue
		}
		p.retried[at] = true
		var kept []pastRecord
		for _, r := range p.records[at] {
			switch e := r.Event.(type) {
			case journal.ForkFailed:
				others = append(others, e.Causes...)
			case engine.StepEnded, engine.LaneEnded:
			case engine.StepStarted, engine.LaneStarted, engine.Forked, journal.Began:
				r.format1 = r.format1 && at != failure && at.FirstCall() != failure // the step starts afresh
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

// Format1 is [engine.Host.Format1]. Only what is over counts: an effect that was
// cut short is made again, and a step that was waiting ends, by today's rules.
func (p *Past) Format1(like engine.Event) bool {
	if p == nil {
		return false
	}
	for _, r := range p.records[like.Address()] {
		if r.Event.Type() == like.Type() {
			replied, _ := r.Event.(engine.Replied)
			outcome := outcomeIn(r.Event)
			return r.format1 && !replied.Interrupted && (outcome == "" || isFinal(outcome))
		}
	}
	return false
}

// HasFormat1 reports whether any of the record is of format 1.
func (p *Past) HasFormat1() bool {
	for _, records := range p.records {
		if slices.ContainsFunc(records, func(r pastRecord) bool { return r.format1 && r.Event.Address() != "" }) {
			return true
		}
	}
	return false
}

// check is the error for a request other than the one that a recorded event answers.
// Format 1 wrote some values into requests in other ways, so its fingerprints tell nothing.
func (p *Past) check(e engine.Event, recorded, request uint32) error {
	if recorded == request || p.Format1(e) {
		return nil
	}
	return diverged(e.Address())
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

// computed reports whether the step, or the attempt, at an address was not stopped while it computed.
func (p *Past) computed(at engine.Address) bool {
	if p == nil || slices.ContainsFunc(at.Limits(), p.TimedOut) {
		return false
	}
	ended, _, _ := recalled[engine.StepEnded](p, at.Step())
	return isFinal(ended.Outcome) || ended.Outcome == engine.Waiting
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
