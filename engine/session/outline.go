package session

import (
	"sync"

	"github.com/catena/catena/engine/internal/journal"
)

// A Stage is a top-level task of a workflow.
type Stage struct {
	Task, Description string
}

// outlines keeps what [Session.Outline] has read, since a replay asks for every turn's and
// most turns share one launch. It takes two fifths off the load of 200 turns.
type outlines struct {
	mu       sync.Mutex
	launches map[string]string  // by run
	stages   map[string][]Stage // by launch
}

// Outline lists the steps of a run that a person would follow, in file order.
// It is empty for a plain agent loop, whose calls say all there is to say, and
// for a run whose chain cannot be read. It may be called from [Options.Show].
// Runs may share a list, so callers must not change it.
func (s *Session) Outline(run string) []Stage {
	store, err := s.home.store()
	if err != nil {
		return nil
	}
	known := &s.outlines
	known.mu.Lock()
	defer known.mu.Unlock()
	if known.launches == nil {
		if known.launches, err = store.Launches(s.id); err != nil {
			return nil
		}
		known.stages = map[string][]Stage{}
	}
	digest, listed := known.launches[run]
	if !listed { // it has started since
		row, err := store.Run(run)
		if err != nil {
			return nil
		}
		digest = row.Launch
	}
	stages, read := known.stages[digest]
	if !read {
		if stages, err = s.home.stagesOf(store, digest); err == nil {
			known.stages[digest] = stages
		}
	}
	return stages
}

func (h *Home) stagesOf(store *journal.Journal, launchDigest string) (stages []Stage, _ error) {
	stored, err := readLaunch(store, launchDigest)
	if err != nil {
		return nil, err
	}
	graph, _, err := h.resources.StoredChain(stored.Bundle)
	if err != nil {
		return nil, err
	}
	for _, task := range graph.Outline() {
		stages = append(stages, Stage{task.ID, task.Description})
	}
	return stages, nil
}
