package host

import (
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
)

// FailedItems finds a run's failed lanes, and the records that do not depend on them.
type FailedItems struct {
	failed map[engine.Address]bool
	// lastAttempt holds the latest attempt at each map or parallel that was tried again.
	lastAttempt map[engine.Address]engine.Address
	// around marks the failed lanes and the places around them.
	around map[engine.Address]bool
	// entered holds, for each place, the first such place inside it that the records have come to.
	entered  map[engine.Address]engine.Address
	isolated isolatedBodies
}

// NewFailedItems returns one that is yet to see the run's records.
func NewFailedItems() *FailedItems {
	return &FailedItems{
		failed: map[engine.Address]bool{}, lastAttempt: map[engine.Address]engine.Address{},
		around: map[engine.Address]bool{}, entered: map[engine.Address]engine.Address{}, isolated: isolatedBodies{},
	}
}

// Take takes the run's next record into account.
func (f *FailedItems) Take(r journal.Stored) {
	switch e := r.Event.(type) {
	case engine.LaneEnded:
		if e.Outcome == engine.Failed {
			f.failed[e.At] = true
		} else {
			delete(f.failed, e.At)
		}
	case journal.FolderEntered:
		f.isolated.note(e)
	case engine.Forked:
		if e.At != e.At.Step() {
			f.lastAttempt[e.At.Step()] = e.At
		}
	}
}

// Settle follows the last Take, and reports whether any lane has failed and not been tried again.
func (f *FailedItems) Settle() (found bool) {
	for lane := range f.failed {
		if f.isSuperseded(lane) {
			delete(f.failed, lane)
			continue
		}
		for at := range lane.Outward() {
			f.around[at] = true
		}
		if body := f.isolated.outermostAround(lane); body != "" {
			f.failed[body] = true // its worktree is gone, so it starts anew
		}
	}
	return len(f.failed) > 0
}

func (f *FailedItems) isSuperseded(lane engine.Address) bool {
	for at := range lane.Outward() {
		if last, retried := f.lastAttempt[at]; retried && !last.Contains(lane) {
			return true
		}
	}
	return false
}

// Stands takes the run's events once more, in order, and reports whether each holds whatever becomes of
// the failed lanes. What lies in such a lane does not. Nor does the end of a step or a lane around it, or
// anything that followed one of those, except in the lanes beside it.
func (f *FailedItems) Stands(e engine.Event) bool {
	switch e.(type) {
	case engine.RunEnded:
		return false
	case journal.Loaded:
		return true
	}
	stands := true
	for at := range e.Address().Outward() {
		first := f.entered[at.Parent()]
		if first == "" && f.around[at] {
			f.entered[at.Parent()] = at
		}
		follows := first != "" && first != at && !isLane(at)
		stands = stands && !follows && !f.failed[at]
	}
	return stands && (!f.around[e.Address()] || opens(e))
}

func opens(e engine.Event) bool {
	switch e.(type) {
	case engine.StepStarted, engine.LaneStarted, engine.Forked, journal.Began:
		return true
	}
	return false
}
