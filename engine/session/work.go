package session

import (
	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/redact"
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
	// Progress is nil for a run that is done.
	Progress *engine.MapProgress
}

// work is nil for a turn of a conversation.
func (p *pass) work(outcome engine.Outcome) *Work {
	if p.started.Input == nil {
		return nil
	}
	work := &Work{Graph: p.setup.Graph, Input: p.started.Input.Data, Origin: p.opts.Origin}
	work.stoppedAt(outcome, p.progress, p.vault.Leaving)
	return work
}

func (w *Work) stoppedAt(outcome engine.Outcome, progress *engine.MapProgress, redactor *redact.Redactor) {
	if outcome == engine.Done || progress == nil {
		return
	}
	for i, item := range progress.Items {
		if item.Error != "" {
			progress.Items[i].Error = redactor.Text(item.Error)
		}
	}
	w.Progress = progress
}

// InputOrigin gives where a stored run's input is from.
func (h *Home) InputOrigin(runID string) (InputOrigin, error) {
	run, err := h.findRun(runID)
	return run.launch.Options.Origin, err
}

// StoredResult gives a run's result again, from its record. It runs no model and no tool.
func (h *Home) StoredResult(runID string) (Result, error) {
	origin, err := h.InputOrigin(runID)
	if err != nil {
		return Result{}, err
	}
	t, err := h.Trace(runID)
	if err != nil {
		return Result{}, err
	}
	progress := new(engine.MapProgress)
	input, output := t.Replay(progress.Observe)
	work := &Work{Graph: t.Graph, Input: input, Origin: origin}
	work.stoppedAt(t.Status, progress, t.Redactor())
	return Result{
		Run: runID, Outcome: t.Status, Output: output.Value, Text: output.Text, Stop: output.Stop,
		Failures: output.Failures, Work: work, redactor: t.Redactor(),
	}, t.Err()
}

// AddEarlierItems completes the progress of a resumed run that has stopped again,
// perhaps before it came to the items that an earlier pass finished.
func (h *Home) AddEarlierItems(result Result) error {
	if result.Work == nil || result.Work.Progress == nil {
		return nil
	}
	stored, err := h.StoredResult(result.Run)
	if err != nil || stored.Work.Progress == nil {
		return err
	}
	latest, earlier := result.Work.Progress, stored.Work.Progress
	if latest.At == "" {
		result.Work.Progress = earlier
	} else if latest.At == earlier.At && len(latest.Items) == len(earlier.Items) {
		for i, item := range earlier.Items {
			if item.Outcome == engine.Done && latest.Items[i].Outcome != engine.Done {
				latest.Items[i] = item
			}
		}
	}
	return nil
}
