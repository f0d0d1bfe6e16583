package session

import (
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/trace"
)

// A RunQuery picks the latest runs. The zero RunQuery picks all.
type RunQuery struct {
	Dir   string
	Limit int
}

// Runs lists runs, turns included, newest first.
func (h *Home) Runs(q RunQuery) ([]trace.RunInfo, error) {
	store, err := h.store()
	if err != nil {
		return nil, err
	}
	rows, err := store.Runs(folderFilter(q.Dir), q.Limit)
	list := make([]trace.RunInfo, len(rows))
	later := map[string]bool{} // sessions that have gone on since
	for i, row := range rows {
		list[i] = runInfoOf(store, row.Run, row.Dir, later[row.SessionID])
		later[row.SessionID] = true
	}
	return list, err
}

func runInfoOf(store *journal.Journal, run journal.Run, dir string, superseded bool) trace.RunInfo {
	info := trace.RunInfo{ID: run.ID, Session: run.SessionID, Dir: dir, Chain: run.Chain, Status: run.Outcome, Started: time.UnixMicro(run.Started)}
	switch {
	case run.Outcome != "":
		info.Ended = time.UnixMicro(run.Ended)
	case !superseded && store.IsLocked(run.SessionID):
		info.Status = trace.Running
	default:
		info.Status = trace.Interrupted
	}
	return info
}

// Trace reads a run from the journal. It runs no model and no tool, and hides the run's secrets.
func (h *Home) Trace(runID string) (*trace.Trace, error) {
	reading := trace.NewReading()
	run, err := h.recall(runID, reading.Take)
	if err != nil {
		return nil, err
	}
	source := trace.Source{
		RunInfo: runInfoOf(run.store, run.row, run.launch.Options.Dir, false), Policy: run.launch.Options.Policy, Error: run.ended.Error,
		Input: engine.Input{Features: run.launch.Features}, Clock: run.clock(), Reader: run.reader, Past: run.past,
	}
	if source.Graph, _, err = h.resources.StoredChain(run.launch.Bundle); err != nil {
		return nil, err
	}
	if source.Input.Vars, err = run.launch.Options.readVars(source.Graph); err != nil {
		return nil, err
	}
	_ = run.past.Restore(redact.Only(h.Secrets()...)) // without one, the values are those that its mark gives
	if source.Input.Value, err = run.input(); err != nil {
		return nil, err
	}
	if source.Redactor, err = h.redactorOf(run.store, run.row.SessionID, engine.SecretsFound{}, engine.CallDecided{}); err != nil {
		return nil, err
	}
	return reading.Finish(source)
}
