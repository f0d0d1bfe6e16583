// Package progress folds the events of a run into the steps, lanes, calls and
// compactions that are under way. It knows what lies inside what and how far a
// fork has come. What to show of that, and how, is left to each frontend.
package progress

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/catena/catena/engine"
)

// Keep says which work a [Fold] holds on to after its end. A later pass over a run
// stores no start a second time, so a frontend that outlasts a pass needs the first.
type Keep int

const (
	// KeepNone holds only what is under way, however many lanes a run has.
	KeepNone Keep = iota
	// KeepWaiting treats work that waits for an answer as still under way.
	KeepWaiting
	// KeepViews holds the View of all that has ended, since a failure may be tried again.
	KeepViews
)

// A Fold is the work of one run, by address. V is what a frontend keeps with
// each piece. The zero Fold is empty and ready. It is not safe for concurrent use.
type Fold[V any] struct {
	Keep Keep

	work   map[engine.Address]*Work[V]
	opened int
}

// Take folds in an event, and then calls show with the work at the event's address,
// or nil. Work that the event ends is still in the Fold while show runs.
//
// A frontend may join a run midway, and a cluster tells only the ends of a
// large map's lanes. So every event that starts, forks or ends work gets a
// Work, though one whose start was not seen has no Step, Lane or Call.
func (f *Fold[V]) Take(event engine.Event, now time.Time, show func(*Work[V])) {
	at := event.Address()
	switch e := event.(type) {
	case engine.StepStarted:
		f.open(at, now).Step = &e
	case engine.LaneStarted:
		if lanes := f.lanesOf(at); lanes != nil && f.work[at] == nil {
			lanes.Started++
		}
		f.open(at, now).Lane = &e
	case engine.CallDecided:
		f.open(at, now).Call = &e
	case engine.CallStarted, engine.CompactionStarted:
		f.open(at, now)
	case engine.Forked:
		owner := f.Forker(at)
		if owner == nil {
			owner = f.open(at.Step(), now)
		}
		owner.Lanes = &Lanes{At: at, Total: e.Lanes}
	case engine.LaneEnded:
		if lanes := f.lanesOf(at); lanes != nil {
			lanes.count(e.Outcome)
		}
		f.end(at, e.Outcome, show)
		return
	case engine.StepEnded:
		f.end(at, e.Outcome, show)
		return
	case engine.CallEnded:
		f.end(at, e.Outcome, show)
		return
	case engine.Compacted:
		f.end(at, e.Outcome, show)
		return
	}
	show(f.work[at])
}

// open keeps the View of work that a resumed run starts again.
func (f *Fold[V]) open(at engine.Address, now time.Time) *Work[V] {
	if f.work == nil {
		f.work = map[engine.Address]*Work[V]{}
	}
	if f.work[at] == nil {
		f.opened++
		f.work[at] = &Work[V]{At: at, Started: now, order: f.opened}
	}
	return f.work[at]
}

func (f *Fold[V]) end(at engine.Address, outcome engine.Outcome, show func(*Work[V])) {
	w := f.work[at]
	if w == nil {
		show(&Work[V]{At: at})
		return
	}
	show(w)
	switch {
	case f.Keep == KeepViews:
		w.Step, w.Lane, w.Call, w.Lanes = nil, nil, nil, nil
	case f.Keep == KeepNone || outcome != engine.Waiting:
		delete(f.work, at)
	}
}

// lanesOf gives the count that a lane is part of, or nil.
func (f *Fold[V]) lanesOf(lane engine.Address) *Lanes {
	if w := f.Forker(lane.Parent()); w != nil {
		return w.Lanes
	}
	return nil
}

// At gives the work at an address, or nil.
func (f *Fold[V]) At(at engine.Address) *Work[V] { return f.work[at] }

// Forker gives the call or the step that forks at an address, which may be that of a further attempt, or nil.
func (f *Fold[V]) Forker(at engine.Address) *Work[V] { return cmp.Or(f.work[at], f.work[at.Step()]) }

// Around yields the work at an address and then all that holds it, from the inside out.
func (f *Fold[V]) Around(at engine.Address) iter.Seq[*Work[V]] {
	return func(yield func(*Work[V]) bool) {
		for place := range at.Outward() {
			if w := f.work[place]; w != nil && !yield(w) {
				return
			}
		}
	}
}

// ByAddress lists all the work, with each piece before what lies inside it.
func (f *Fold[V]) ByAddress() []*Work[V] {
	return slices.SortedFunc(maps.Values(f.work), func(a, b *Work[V]) int { return cmp.Compare(a.At, b.At) })
}

// Calls lists the tool calls in the order in which they were decided.
func (f *Fold[V]) Calls() (calls []*Work[V]) {
	for _, w := range f.work {
		if w.Call != nil {
			calls = append(calls, w)
		}
	}
	slices.SortFunc(calls, func(a, b *Work[V]) int { return cmp.Compare(a.order, b.order) })
	return calls
}

// Clear forgets all work, as another run needs: its addresses are the same.
func (f *Fold[V]) Clear() { clear(f.work) }
