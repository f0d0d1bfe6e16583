package chat

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
)

type step struct {
	engine.StepStarted
	since time.Time
}

func (v *view) startStep(e engine.StepStarted, now time.Time) {
	v.steps[e.At] = step{e, now}
	if !inLane(e.At) {
		v.current = e.At
	}
}

func (v *view) endStep(e engine.StepEnded, now time.Time) {
	started, known := v.steps[e.At]
	delete(v.steps, e.At)
	if !known { // an earlier pass started it
		started.since = v.since
	}
	var forked *fork
	if !known || started.Handler == chains.Map || started.Handler == chains.Parallel {
		forked = v.lanes.close(e.At)
	}
	if v.current == e.At {
		v.current = e.At.Parent()
	}
	took, handled := now.Sub(started.since), e.Outcome == engine.Failed && e.Next != ""
	switch {
	case v.opts.Steps:
		text := "step " + string(e.At)
		if known {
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
	case v.log.terminal && !inLane(e.At) && (forked != nil || started.isSilent()):
		v.listStep(e, forked, took)
	}
}

// isSilent reports whether a step takes time and leaves no text or call of its own on the screen.
func (s step) isSilent() bool {
	slow := []chains.Handler{chains.ChatCompletion, chains.PromptToString, chains.PromptToInt, chains.Route, chains.Chain}
	return s.Show == "" && slices.Contains(slow, s.Handler)
}

func (v *view) listStep(e engine.StepEnded, forked *fork, took time.Duration) {
	mark := v.log.paint(yellow, "·")
	switch e.Outcome {
	case engine.Done:
		mark = v.log.paint(green, "✓")
	case engine.Failed:
		mark = v.log.paint(red, "✗")
	}
	details := Brief(took)
	if forked != nil {
		details = forked.counts() + " · " + details
	}
	v.endFlow()
	v.log.line(plain, mark+" "+clip(PrintableLine(string(e.At)), v.log.width()/2)+"  "+v.log.paint(dim, details))
	v.listed = true
}

func (v *view) drawStatus(frame int, elapsed time.Duration) {
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	line := fmt.Sprintf("%c %s ", spinner[frame%len(spinner)], elapsed.Truncate(time.Second))
	width := v.log.width() - 1
	var below []string
	if v.compacting {
		line += "Compacting the context"
	} else if agents := v.runningAgents(); agents != nil {
		line, below = line+agents.status(width), v.agentRows(agents, width)
	} else if f := v.lanes.widest(); f != nil {
		line += f.status(width - len([]rune(line)))
	} else if i := slices.IndexFunc(v.calls, func(c *call) bool { return !c.Hidden }); i >= 0 {
		line += v.calls[i].status(width)
	} else if v.opts.Mode != Script && v.steps[v.current].Show == chains.ShowAnswer {
		line += cmp.Or(v.task, "Thinking")
	} else {
		line += string(v.current)
	}
	v.log.setStatus(append([]string{glimpse(line, width)}, below...))
}
