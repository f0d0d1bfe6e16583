package telemetry

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/llm"
)

type line struct {
	Time    time.Time      `json:"time"`
	Type    string         `json:"type"`
	Session string         `json:"session"`
	Run     string         `json:"run,omitempty"`
	At      engine.Address `json:"at,omitempty"`
	Outcome engine.Outcome `json:"outcome,omitempty"`
	Millis  *float64       `json:"duration_ms,omitempty"`

	Chain   string `json:"chain,omitempty"`
	Task    string `json:"task,omitempty"`
	Handler string `json:"handler,omitempty"`

	Model string    `json:"model,omitempty"`
	Usage llm.Usage `json:"tokens,omitzero"`
	Stop  llm.Stop  `json:"stop,omitempty"`

	Tool        string `json:"tool,omitempty"`
	Policy      string `json:"policy,omitempty"`
	ArgsBytes   int    `json:"args_bytes,omitempty"`
	ResultBytes int    `json:"result_bytes,omitempty"`

	Update string `json:"update,omitempty"`
	Bytes  int    `json:"bytes,omitempty"`
}

func millis(d time.Duration) *float64 { return new(float64(d.Microseconds()) / 1000) }

// Update notes an update that was sent to an editor.
func (f *File) Update(session, kind string, size int) {
	text, _ := json.Marshal(line{Time: time.Now(), Type: "editor_update", Session: session, Update: kind, Bytes: size})
	f.append(append(text, '\n'))
}

// A recorder writes a line for each part of a run when it ends.
type recorder struct {
	chain   string
	started time.Time
	// The lines that have begun. Their Time is their start, or zero for a tool that has not run.
	steps, calls map[engine.Address]line
}

// Watch returns the function that takes the records of one pass over a run.
func (f *File) Watch(session, chain string) func([]journal.Record) {
	r := &recorder{chain: chain, steps: map[engine.Address]line{}, calls: map[engine.Address]line{}}
	return func(records []journal.Record) {
		var lines bytes.Buffer
		encoder := json.NewEncoder(&lines)
		for _, record := range records {
			if l := r.take(record); l.Type != "" {
				l.Time, l.Session, l.Run, l.At = record.Time, session, record.Run, record.Event.Address()
				_ = encoder.Encode(l) // it has only plain fields
			}
		}
		if lines.Len() > 0 {
			f.append(lines.Bytes())
		}
	}
}

func (r *recorder) take(record journal.Record) (ended line) {
	switch e := record.Event.(type) {
	case engine.RunStarted, engine.RunResumed:
		r.started = record.Time
	case engine.RunEnded:
		return line{Type: "run", Chain: r.chain, Outcome: e.Outcome, Millis: millis(record.Time.Sub(r.started))}
	case engine.StepStarted:
		r.steps[e.At] = line{Time: record.Time, Handler: string(e.Handler)}
	case engine.StepEnded:
		ended = end(r.steps, record)
		ended.Type, ended.Task, ended.Outcome = "step", e.Task, e.Outcome
	case engine.Replied:
		if !e.Interrupted {
			return line{Type: "model_request", Outcome: engine.Done, Millis: millis(e.Took), Model: e.Model, Usage: e.Usage, Stop: e.Stop}
		}
	case journal.GenerateFailed:
		return line{Type: "model_request", Outcome: engine.Failed, Millis: millis(e.Took)}
	case engine.CallDecided:
		begun := line{Policy: string(e.Decision.Action), ArgsBytes: len(e.Call.Args)}
		if e.Invalid == "" { // else the name may be any text of the model's
			begun.Tool = e.Call.Name()
		}
		r.calls[e.At] = begun
	case engine.CallStarted:
		begun := r.calls[e.At]
		begun.Time = record.Time
		r.calls[e.At] = begun
	case engine.CallEnded:
		ended = end(r.calls, record)
		ended.Type, ended.Outcome, ended.ResultBytes = "tool_call", e.Outcome, len(e.Text)
	}
	return ended
}

func end(open map[engine.Address]line, record journal.Record) line {
	l := open[record.Event.Address()]
	delete(open, record.Event.Address())
	if !l.Time.IsZero() {
		l.Millis = millis(record.Time.Sub(l.Time))
	}
	return l
}
