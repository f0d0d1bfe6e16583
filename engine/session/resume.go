package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/host"
	"github.com/catena/catena/engine/internal/journal"
)

// Resume goes on with the session's latest run, with the chain and options
// that it started with. Nothing that had finished is done again, except the
// failure that ended a failed run.
func (s *Session) Resume(ctx context.Context) (Result, error) {
	return s.exclusively(ctx, func(ctx context.Context) (Result, error) {
		if err := s.ready(); err != nil {
			return notStarted(err)
		}
		if s.state.LastRun() == "" {
			return notStarted(errors.New("the session has no run to resume"))
		}
		p, ended, err := s.home.recall(s.state.LastRun())
		if err != nil {
			return notStarted(err)
		}
		if ended.Outcome == engine.Done {
			return notStarted(fmt.Errorf("run %s has finished, so there is nothing to resume", p.run.ID))
		}
		resumed := engine.RunResumed{Retry: ended.At}
		p.past.Apply(journal.Record{Event: resumed})
		return s.pass(ctx, p, resumed)
	})
}

// recall reads a run back from the journal, and how its last pass ended, if it did.
func (h *Home) recall(id string) (p pass, ended engine.RunEnded, err error) {
	store, err := h.store()
	if err != nil {
		return p, ended, err
	}
	if p.run, err = store.Run(id); err != nil {
		return p, ended, err
	}
	var stored plan
	data, err := store.Blob(p.run.Plan)
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if err != nil {
		return p, ended, err
	}
	if p.setup, err = h.setUp(stored.Options, &stored.Chain); err != nil {
		return p, ended, err
	}
	p.past = host.NewPast(store)
	err = store.Read(journal.Selection{Session: p.run.SessionID, Run: id}, func(r journal.Record) {
		switch e := r.Event.(type) {
		case engine.RunStarted:
			p.started = e
		case engine.RunEnded:
			ended = e
			return
		case engine.RunResumed:
			ended = engine.RunEnded{}
		}
		p.past.Apply(r)
	})
	return p, ended, err
}
