package trace

import (
	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
)

// RawInput gives the run's input as the chain had it. Its secrets are not hidden, here and in the methods below.
func (t *Trace) RawInput() any { return t.source.Input.Value }

// RawOutput gives the output of a run that is done.
func (t *Trace) RawOutput() (engine.Output, error) {
	s := t.source
	return engine.Run(s.Past.Replayer(s.Clock, func(engine.Event) bool { return true }), s.Graph, s.Input)
}

// Progress gives how far the items have come of a run that is not done.
func (t *Trace) Progress() *engine.MapProgress {
	s, progress := t.source, new(engine.MapProgress)
	// Lanes are replayed in turn, so a budget would stop those that were under way as it ran out, and did finish.
	unlimited := *s.Graph
	unlimited.Budget = chains.Budget{Steps: s.Graph.Budget.Steps}
	replayer := s.Past.Replayer(s.Clock, func(event engine.Event) bool {
		progress.Observe(event)
		return true
	})
	_, _ = engine.Run(replayer, &unlimited, s.Input) // it ends where the record does
	copyFailures(t.Steps, progress)
	return progress
}

// copyFailures takes from the record why an item is not done. To a replay, one that waits or was stopped has failed too.
func copyFailures(steps []*Step, progress *engine.MapProgress) {
	for _, step := range steps {
		index, isItem := step.At.ItemIndex()
		if !isItem || step.At.Parent() != progress.At {
			copyFailures(step.Steps, progress)
		} else if item := &progress.Items[index]; item.Outcome != engine.Done {
			item.Outcome, item.Error = step.Outcome, step.Error
			if step.Outcome == engine.Done { // it has no output to show
				item.Outcome = ""
			}
		}
	}
}
