package session

import (
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/trace"
)

// Trace reads a run from the journal. It runs no model and no tool, and hides the run's secrets.
func (h *Home) Trace(runID string) (*trace.Trace, error) {
	reading := trace.NewReading()
	run, err := h.recall(runID, reading.Take)
	if err != nil {
		return nil, err
	}
	source := trace.Source{
		RunInfo: archive.RunInfoOf(run.store, run.row, run.launch.Options.Dir, false), Policy: run.launch.Options.Policy, Error: run.ended.Error,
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
