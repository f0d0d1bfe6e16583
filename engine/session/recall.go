package session

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/conversation"
	"github.com/catena/catena/engine/internal/host"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/redact"
)

// A plan is what a run stores so that it can be resumed as it was started.
type plan struct {
	chains.Bundle
	Features engine.Features `json:"features,omitzero"`
	Options  Options         `json:"options"`
	// Clock is the start of the run that this one was made from, which its macros keep.
	Clock int64 `json:"clock,omitempty"`
	Zone  *zone `json:"zone,omitempty"`
}

// A storedRun is a run as it is read back from the journal.
type storedRun struct {
	store   *journal.Journal
	row     journal.Run
	plan    plan
	started engine.RunStarted
	ended   engine.RunEnded // of the last pass, if that ended
	past    *host.Past
	// withheld restores the events that were stored without their secrets.
	withheld []journal.Record
}

// recall reads a run, and passes each of its records to visit if that is not nil.
func (h *Home) recall(id string, visit func(journal.Record)) (run storedRun, err error) {
	if run.store, err = h.store(); err != nil {
		return run, err
	}
	if run.row, err = run.store.Run(id); err != nil {
		return run, err
	}
	data, err := run.store.Blob(run.row.Plan)
	if err == nil {
		err = json.Unmarshal(data, &run.plan)
	}
	if err != nil {
		return run, err
	}
	run.past = host.NewPast(run.store)
	err = run.store.Read(journal.Selection{Session: run.row.SessionID, Run: id}, func(r journal.Record) {
		if visit != nil {
			visit(r)
		}
		switch e := r.Event.(type) {
		case engine.RunStarted:
			run.started = e
		case engine.RunEnded:
			run.ended = e
			return
		case journal.Withheld:
			run.withheld = append(run.withheld, r)
			return
		case engine.RunResumed:
			run.ended = engine.RunEnded{}
		}
		run.past.Apply(r)
	})
	return run, err
}

// restore puts back the secrets that the chain computed on, as far as they are known.
func (r *storedRun) restore(secrets []redact.Secret) error {
	if len(r.withheld) == 0 {
		return nil
	}
	err := r.past.Restore(r.withheld, redact.Only(secrets...))
	r.started = r.past.Started()
	return err
}

// clock is the time that the run's macros give.
func (r *storedRun) clock() time.Time { return r.plan.Zone.at(cmp.Or(r.plan.Clock, r.row.Started)) }

// input is what the run started from: for a turn, the conversation up to its prompt.
func (r *storedRun) input() (any, error) {
	if r.started.Input != nil {
		return r.started.Input.Data, nil
	}
	var state conversation.State
	err := r.store.Read(journal.Selection{Session: r.row.SessionID, Wanted: conversation.Reads}, func(record journal.Record) {
		if state.LastRun() != r.row.ID {
			state.Apply(record)
		}
	})
	return state.Input(), err
}
