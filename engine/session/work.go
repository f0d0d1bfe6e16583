package session

import (
	"cmp"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
)

// An InputOrigin is what a run keeps of where its input is from, so that its result can be written beside it.
type InputOrigin struct {
	File string `json:"file,omitempty"`
	// Columns and Separator are a spreadsheet's. The input's objects have no order.
	Columns   []string `json:"columns,omitempty"`
	Separator string   `json:"separator,omitempty"`
}

// Work is what a run was given, and how far it came. Like the result, it is the chain's own data.
type Work struct {
	Graph  *chains.Graph
	Input  any
	Origin InputOrigin
	// Progress is nil for a run that is done, unless it [Work.MayReorderRows] and ran here.
	Progress *engine.MapProgress
}

// MayReorderRows reports whether the input is a spreadsheet whose rows the chain may filter or sort.
// Only the record then tells which row an item of the result is from.
func (w *Work) MayReorderRows() bool {
	return len(w.Origin.Columns) > 0 && !w.Graph.ResultFollowsInput()
}

// InputOrigin gives where a stored run's input is from.
func (h *Home) InputOrigin(runID string) (InputOrigin, error) {
	run, err := h.findRun(runID)
	return run.launch.Options.Origin, err
}

// StoredWork reads a run's work from its record. It runs no model and no tool.
func (h *Home) StoredWork(runID string) (*Work, error) {
	origin, err := h.InputOrigin(runID)
	if err != nil {
		return nil, err
	}
	t, err := h.Trace(runID)
	if err != nil {
		return nil, err
	}
	work := &Work{Graph: t.Graph, Input: t.RawInput(), Origin: origin}
	if t.Status != engine.Done || work.MayReorderRows() {
		work.Progress = t.Progress()
	}
	return work, t.Err()
}

// StoredResult gives again the result of a run that is done.
func (h *Home) StoredResult(runID string) (Result, error) {
	t, err := h.Trace(runID)
	if err != nil {
		return notStarted(err)
	}
	output, err := t.RawOutput()
	if err := cmp.Or(t.Err(), err); err != nil {
		return notStarted(err)
	}
	return Result{Run: runID, Outcome: engine.Done, Output: output.Value, Text: output.Text, Failures: output.Failures, redactor: t.Redactor()}, nil
}
