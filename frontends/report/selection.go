package report

import (
	"slices"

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
	anchors map[*trace.Step]int
	entries int
}

// choose takes the top level first, then what went wrong, then the rest while there is room.
func choose(steps []*trace.Step, troubled map[*trace.Step]bool) *selection {
	s := &selection{anchors: map[*trace.Step]int{}}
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

func (s *selection) shows(step *trace.Step) bool { return s.anchors[step] > 0 }

func (s *selection) take(step *trace.Step, limit int) bool {
	if !s.shows(step) && s.entries < limit {
		s.anchors[step] = len(s.anchors) + 1
		s.entries += 1 + min(len(step.Effects), maxEffects)
	}
	return s.shows(step)
}

func (s *selection) takeTroubled(steps []*trace.Step, troubled map[*trace.Step]bool) {
	const limit = maxEntries * 3 / 4
	wanted := slices.DeleteFunc(slices.Clone(steps), func(step *trace.Step) bool { return !troubled[step] })
	for _, step := range bothEnds(wanted) {
		if !s.take(step, limit) {
			continue
		}
		s.takeTroubled(step.Steps, troubled)
		if !isFork(step) {
			for _, lead := range bothEnds(step.Steps) {
				s.take(lead, limit)
			}
		}
	}
}

func (s *selection) takeAll(steps []*trace.Step) {
	for _, step := range bothEnds(steps) {
		if s.take(step, maxEntries) {
			s.takeAll(step.Steps)
		}
	}
}

// valueLimit shares the room for values among the entries, which have about two each.
func (s *selection) valueLimit() int { return min(longestValue, valueBytes/(2*s.entries+1)) }
