package host

import (
	"fmt"
	"slices"
	"sync"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/internal/recent"
	"github.com/catena/catena/engine/redact"
)

// A Past is what earlier passes over a run recorded. It is filled before the
// run starts and only read after. A nil Past is empty.
//
// It holds where the records are, and reads a [section] of them when it is asked about an
// address there. Such a read can fail, and what was not found may then exist after all. So
// the Past remembers the error, and a Host checks [Past.Err] before it acts or records.
type Past struct {
	journal *journal.Journal
	started pastRecord // apart from the sections, since the input may be large
	// marked is set from the first [journal.Format] on, which is at markedAt.
	marked   bool
	markedAt journal.Position
	// retried marks the steps around a failure that is tried again.
	retried  map[engine.Address]bool
	settings sync.Map // by digest

	index map[string]journal.Positions // by section
	// edited holds the sections that differ from their records, and so cannot be read again.
	edited map[string]*section
	// withholding lists the sections that have a [journal.Withheld], and secrets restores those.
	withholding []string
	secrets     *redact.Redactor

	mu       sync.Mutex
	reader   *journal.Reader
	sections recent.Cache[string, *section]
	err      error
}

// NewPast returns an empty Past, for the records that a reader of a journal scans.
func NewPast(j *journal.Journal, reader *journal.Reader) *Past {
	return &Past{
		journal: j, reader: reader, index: map[string]journal.Positions{}, edited: map[string]*section{},
		sections: recent.Cache[string, *section]{Limit: heldBytes},
	}
}

// Apply takes the run's next record into account.
func (p *Past) Apply(r journal.Stored) {
	switch e := r.Event.(type) {
	case engine.RunStarted:
		p.started = p.recordOf(r)
	case engine.RunEnded:
	case engine.RunResumed:
		p.Resume(e)
	case journal.Format:
		if !p.marked {
			p.marked, p.markedAt = true, r.Position
		}
	default:
		p.add(r)
	}
}

// Resume takes the start of a further pass into account.
func (p *Past) Resume(resumed engine.RunResumed) {
	p.retried = map[engine.Address]bool{}
	if resumed.Retry != "" {
		p.forget(resumed.Retry)
	}
}

// Started gives the event that began the run.
func (p *Past) Started() engine.RunStarted {
	started, _ := p.started.event.(engine.RunStarted)
	return started
}

// Err is the error of the first read that failed.
func (p *Past) Err() error {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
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
		if failed, _, found := recalled[journal.ForkFailed](p, at); found {
			others = append(others, failed.Causes...)
		}
		records := p.edit(at).records
		var kept []pastRecord
		for _, r := range records[at] {
			switch r.kind {
			case journal.ForkFailed{}.Type(), engine.StepEnded{}.Type(), engine.LaneEnded{}.Type():
			case engine.StepStarted{}.Type(), engine.LaneStarted{}.Type(), engine.Forked{}.Type(), journal.Began{}.Type():
				r.format1 = r.format1 && at != failure && at.FirstCall() != failure // the step starts afresh
				kept = append(kept, r)
			default:
				if at != failure {
					kept = append(kept, r)
				}
			}
		}
		records[at] = kept
	}
	for _, other := range others {
		p.forget(other)
	}
}

// recalled finds the event of a type at an address, and the fingerprint of its request.
func recalled[E engine.Event](p *Past, at engine.Address) (event E, request uint32, found bool) {
	r, found := p.find(at, event.Type())
	if !found {
		return event, 0, false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	event, found = p.eventOf(r).(E)
	return event, r.request, found
}

// outcome gives that of the event of a type at an address, or "" if there is none.
func outcome[E engine.Event](p *Past, at engine.Address) engine.Outcome {
	var like E
	r, _ := p.find(at, like.Type())
	return r.outcome
}

// Format1 is [engine.Host.Format1]. Only what is over counts: an effect that was
// cut short is made again, and a step that was waiting ends, by today's rules.
func (p *Past) Format1(like engine.Event) bool {
	r, _ := p.find(like.Address(), like.Type())
	return r.format1 && !r.interrupted && (r.outcome == "" || isFinal(r.outcome))
}

// HasFormat1 reports whether any of the record is of format 1.
func (p *Past) HasFormat1() bool {
	for key, positions := range p.index {
		if !p.isFormat1(positions[0]) {
			continue
		}
		for at, records := range p.section(key).records {
			if at != "" && slices.ContainsFunc(records, func(r pastRecord) bool { return r.format1 }) {
				return true
			}
		}
	}
	return false
}

func (p *Past) isFormat1(at journal.Position) bool { return !p.marked || at.Before(p.markedAt) }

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
	r, found := p.find(e.Address(), e.Type())
	return found && r.outcome == outcomeIn(e)
}

// finished reports whether the step or call that an event is part of is over for good.
func (p *Past) finished(e engine.Event) bool {
	switch e.(type) {
	case engine.StepStarted, engine.StepEnded:
		return isFinal(outcome[engine.StepEnded](p, e.Address()))
	case engine.Forked, engine.LaneStarted, engine.LaneEnded:
		// Progress through a fork that goes on counts the lanes that are done, too.
		step := e.Address()
		for step != "" && !p.holds(engine.StepStarted{Place: engine.Place{At: step}}) {
			step = step.Parent()
		}
		return p.finished(engine.StepEnded{Place: engine.Place{At: step}})
	case engine.CallDecided, engine.Asked, engine.CallStarted, engine.CallEnded:
		return isFinal(outcome[engine.CallEnded](p, e.Address()))
	}
	return true
}

// computed reports whether the step, or the attempt, at an address was not stopped while it computed.
func (p *Past) computed(at engine.Address) bool {
	if p == nil || slices.ContainsFunc(at.Limits(), p.TimedOut) {
		return false
	}
	ended := outcome[engine.StepEnded](p, at.Step())
	return isFinal(ended) || ended == engine.Waiting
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
