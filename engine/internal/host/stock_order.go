package host

import (
	"fmt"
	"math"
	"slices"

	"github.com/catena/catena/engine"
)

// A generation orders the runs of a line, from 1 for the oldest.
type generation int

const thisRun generation = math.MaxInt

// A changeOrder knows the newest change that the new run has made or taken over before each address.
//
// A call's result holds for the world as the changes before it had left it. If one of those is from a
// newer run than the result, as when a file was written anew before a test, the result may be stale.
// Lanes run side by side, so a change comes before what follows in its own lane and in those
// around it, and never before anything in a lane beside it. It is keyed by the place around the steps.
type changeOrder map[engine.Address]newestChanges

// newestChanges are those inside the latest step of a place that made any, and those of the steps before it.
type newestChanges struct {
	step           engine.Address
	before, inside generation
}

// from gives the changes as a step sees them that is the latest or follows it.
func (n newestChanges) from(step engine.Address) newestChanges {
	if step == n.step {
		return n
	}
	return newestChanges{step: step, before: max(n.before, n.inside)}
}

func (o changeOrder) note(call engine.Address, made generation) {
	for at := range call.Outward() {
		if !isLane(at) {
			newest := o[at.Parent()].from(at)
			newest.inside = max(newest.inside, made)
			o[at.Parent()] = newest
		}
	}
}

func (o changeOrder) newestBefore(call engine.Address) (newest generation) {
	for at := range call.Outward() {
		if !isLane(at) {
			newest = max(newest, o[at.Parent()].from(at).before)
		}
	}
	return newest
}

// noteChange takes the result of a call that may have changed something, whether it ran or was reused.
func (s *Stock) noteChange(call engine.Address, result engine.CallResult) {
	s.mu.Lock()
	defer s.mu.Unlock()
	call = call.Step()
	c := s.changes.at[call]
	made, replaces := thisRun, c != nil && !c.matched && !c.failedForRetry()
	if c != nil && (c.reused || c.matched && c.endedAs(result)) {
		made, replaces = c.made, c.replaces
	}
	s.changed.note(call, made)
	if replaces {
		s.replaced.note(call, made)
	}
}

// doubtAbout gives a warning for a call that is reused after a newer change, or "". It is the same for all items of a map.
func (s *Stock) doubtAbout(call engine.Address) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.changes.at[call]
	if c == nil || c.ofHook || s.changed.newestBefore(call) <= c.made {
		return ""
	}
	places := slices.Collect(call.Outward())
	top, _, _ := recalled[engine.StepStarted](c.source.past, places[len(places)-1])
	return fmt.Sprintf("A call of %s in task %q is reused, though something before it has changed since. To run it again, resume with --from %[2]s.", c.tool, top.Task)
}

func (c *change) endedAs(result engine.CallResult) bool {
	ended, _, _ := recalled[engine.CallEnded](c.source.past, c.at)
	return ended.Outcome == result.Outcome && ended.Text == result.Text
}
