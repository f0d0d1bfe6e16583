package chat

import (
	"fmt"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/frontends/internal/progress"
)

func (v *view) endStep(w *work, e engine.StepEnded, now time.Time) {
	started, since := w.Step, w.Started
	if started == nil { // an earlier pass started it
		started, since = &engine.StepStarted{}, v.since
	}
	if v.current == e.At {
		v.current = e.At.Parent()
	}
	took, handled := now.Sub(since), e.Outcome == engine.Failed && e.Next != ""
	switch {
	case v.opts.Steps:
		text := "step " + e.At.String()
		if w.Step != nil {
			text += " (" + string(started.Handler) + ")"
		}
		text += fmt.Sprintf(": %s in %s", e.Outcome, took.Round(time.Millisecond))
		if handled {
			text += ": " + e.Error
		}
		v.note(dim, text)
	case started.Show == chains.ShowNone, v.agentsAround(e.At) != nil:
	case handled && v.progress:
		v.noteAt(e.At, dim, fmt.Sprintf("Step %s failed, and the chain goes on: %s", e.Task, e.Error))
	case !e.At.InLane() && (v.log.terminal || v.progress && v.placeOf(e.At) != e.At) && (w.Lanes != nil || isSilent(started)):
		v.listStep(e, w.Lanes, took)
	}
}

// placeOf shortens an address within a workflow: the way to its call says nothing to a person.
func (v *view) placeOf(at engine.Address) engine.Address {
	for w := range v.work.Around(at) {
		if w.IsOwn(engine.WorkflowTool) {
			return "workflow" + at[len(w.At):]
		}
	}
	return at
}

// isSilent reports whether a step takes time and leaves no text or call of its own on the screen.
func isSilent(s *engine.StepStarted) bool {
	return s.Show == "" && (s.Handler.AsksModel() || s.Handler == chains.Chain)
}

func (v *view) listStep(e engine.StepEnded, forked *progress.Lanes, took time.Duration) {
	mark := v.log.paint(yellow, "·")
	switch e.Outcome {
	case engine.Done:
		mark = v.log.paint(green, "✓")
	case engine.Failed:
		mark = v.log.paint(red, "✗")
	}
	details := Brief(took)
	if forked != nil {
		details = laneCounts(forked) + " · " + details
	}
	v.endFlow()
	v.begin(rowBlock)
	v.log.line(plain, mark+" "+clip(PrintableLine(v.placeOf(e.At).String()), v.log.width()/2)+"  "+v.log.paint(dim, details))
	v.listed = true
}
