package session

import (
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/internal/journal"
)

// A Stage is a top-level task of a workflow.
type Stage struct {
	Task, Description string
}

// outlines saves reading a run's chain back from the journal.
type outlines struct {
	latest atomic.Pointer[pass]
	planOf atomic.Pointer[map[string]string] // by run
	byPlan sync.Map
}

// Outline lists the steps of a run that a person would follow, in file order.
// It is empty for a plain agent loop, whose calls say all there is to say, and
// for a run whose chain cannot be read. It may be called from [Options.Show].
func (s *Session) Outline(run string) []Stage {
	if p := s.outlines.latest.Load(); p != nil && p.run.ID == run {
		return outlineOf(p.setup.Graph)
	}
	store, err := s.home.store()
	if err != nil {
		return nil
	}
	digest := s.planOf(store, run)
	if known, ok := s.outlines.byPlan.Load(digest); ok {
		return slices.Clone(known.([]Stage))
	}
	var stored plan
	if data, err := store.Blob(digest); err != nil || json.Unmarshal(data, &stored) != nil {
		return nil
	}
	graph, _, err := s.home.resources.StoredChain(stored.Bundle)
	if err != nil {
		return nil
	}
	steps := outlineOf(graph)
	s.outlines.byPlan.Store(digest, steps)
	return slices.Clone(steps)
}

// planOf gives the digest of a run's plan. A replay asks for each run in turn, so all are read at once.
func (s *Session) planOf(store *journal.Journal, run string) string {
	if known := s.outlines.planOf.Load(); known != nil && (*known)[run] != "" {
		return (*known)[run]
	}
	plans, _ := store.Plans(s.id) // without them there is no outline
	s.outlines.planOf.Store(&plans)
	return plans[run]
}

func outlineOf(graph *chains.Graph) (steps []Stage) {
	for _, task := range graph.Outline() {
		steps = append(steps, Stage{task.ID, task.Description})
	}
	return steps
}

// ReplayRun shows the stored events of one of a session's runs, with no deltas.
// It takes no lock, so the session may be open elsewhere.
func (h *Home) ReplayRun(session, run string, show func(Record)) error {
	store, err := h.store()
	if err != nil {
		return err
	}
	return store.Read(journal.Selection{Session: session, Run: run}, func(r journal.Record) {
		if !journal.IsInternal(r.Event) {
			show(recordOf(r))
		}
	})
}
