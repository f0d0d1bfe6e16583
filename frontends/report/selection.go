package report

import (
	"slices"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/trace"
)

// These keep a page to a few megabytes, whatever the size of the run.
const (
	maxEntries   = 4000 // steps, lanes and effects
	maxSiblings  = 250  // that are taken from one list in one round
	maxEffects   = 50   // of one step
	valueBytes   = 4 << 20
	longestValue = 20_000
)

// A selection is the steps that a page shows, with the number in each one's anchor.
type selection struct {
	run     *trace.Trace
	anchors map[engine.Address]int
	entries int
}

// choose takes the top level first, then what went wrong, then the rest while there is room.
func choose(run *trace.Trace, troubled map[engine.Address]bool) *selection {
	steps := run.Steps
	s := &selection{run: run, anchors: map[engine.Address]int{}}
	for _, step := range bothEnds(steps) {
		s.take(step, maxEntries/4)
	}
	s.takeTroubled(steps, troubled)
	s.takeAll(steps)
	return s
}

func bothEnds(steps []*trace.Step) []*trace.Step {
	if len(steps) <= maxSiblings {
		return steps
	}
	const last = maxSiblings / 5
	return slices.Concat(steps[:maxSiblings-last], steps[len(steps)-last:])
}

func (s *selection) shows(at engine.Address) bool { return s.anchors[at] > 0 }

// take gives the steps inside a step, if that is shown or there is room for it.
func (s *selection) take(step *trace.Step, limit int) (inside []*trace.Step) {
	if !s.shows(step.At) && s.entries >= limit {
		return nil
	}
	step = s.run.Open(step)
	if !s.shows(step.At) {
		s.anchors[step.At] = len(s.anchors) + 1
		s.entries += 1 + min(len(step.Effects), maxEffects)
	}
	return step.Steps
}

func (s *selection) takeTroubled(steps []*trace.Step, troubled map[engine.Address]bool) {
	const limit = maxEntries * 3 / 4
	wanted := slices.DeleteFunc(slices.Clone(steps), func(step *trace.Step) bool { return !troubled[step.At] })
	for _, step := range bothEnds(wanted) {
		inside := s.take(step, limit)
		s.takeTroubled(inside, troubled)
		if !isFork(step) {
			for _, lead := range bothEnds(inside) {
				s.take(lead, limit)
			}
		}
	}
}

func (s *selection) takeAll(steps []*trace.Step) {
	for _, step := range bothEnds(steps) {
		s.takeAll(s.take(step, maxEntries))
	}
}

// valueLimit shares the room for values among the entries, which have about two each.
func (s *selection) valueLimit() int { return min(longestValue, valueBytes/(2*s.entries+1)) }
