package chat

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// A view turns the events of one run into text.
type view struct {
	out, log *pane
	opts     Options
	// streams puts the answer on stdout as it comes; otherwise the result goes there at the end.
	streams bool
	// progress shows tool calls and the failures that a chain handles.
	progress bool

	steps []step
	calls []*call
	// withdrawn marks that a question was taken off the screen with no answer.
	withdrawn bool
	// flow is the kind of delta that was last written, while more of it may follow.
	flow flow
	// printed is the last text that the chain put on stdout.
	printed string
	unshown string
}

type step struct {
	engine.StepStarted
	since time.Time
}

type flow int

const (
	noFlow flow = iota
	answerFlow
	thoughtFlow
)

func newView(out, log *pane, opts Options) *view {
	talking := opts.Mode != Script
	return &view{
		out: out, log: log, opts: opts,
		streams:  !opts.JSON && (talking || out.terminal),
		progress: talking || log.terminal || opts.Steps,
	}
}

func (v *view) show(record session.Record) {
	if v.opts.JSON {
		v.showJSON(record)
	}
	switch e := record.Event.(type) {
	case engine.TextDelta:
		if v.streams {
			v.stream(answerFlow, v.out, plain, e.Text)
		}
	case engine.ThoughtDelta:
		v.think(e.Text)
	case engine.Replied:
		v.endFlow()
	case engine.Printed:
		v.showPrinted(e)
	case engine.Noticed:
		v.note(yellow, e.Text)
	case engine.Retrying:
		v.showRetry(e)
	case engine.StepStarted:
		v.steps = append(v.steps, step{e, record.Time})
	case engine.StepEnded:
		v.endStep(e, record.Time)
	case engine.CallDecided:
		v.calls = append(v.calls, &call{CallDecided: e})
	case engine.OutputDelta:
		v.noteOutput(e)
	case engine.CallEnded:
		v.endCall(e)
	case engine.Answered:
		v.noteAnswer(e.Answer)
	case engine.RunEnded:
		v.unshown = e.Unshown()
	}
}

func (v *view) showJSON(record session.Record) {
	line, err := record.MarshalJSON()
	if err != nil {
		v.out.err = fmt.Errorf("write a %s event: %w", record.Event.Type(), err)
		return
	}
	v.out.line(plain, PrintableJSON(string(line)))
}

func (v *view) stream(kind flow, to *pane, s style, text string) {
	if v.flow != kind {
		// Models open an answer, and often a reply with nothing but calls, with blank lines.
		if text = strings.TrimLeft(text, "\r\n"); text == "" {
			return
		}
		v.endFlow()
		v.flow = kind
	}
	to.write(s, prose(text))
}

func (v *view) endFlow() {
	v.flow = noFlow
	v.out.endLine()
	v.log.endLine()
}

func (v *view) think(text string) {
	if !v.opts.JSON && v.log.terminal || v.opts.Thinking {
		if v.flow != thoughtFlow && !v.log.color && strings.TrimSpace(text) != "" {
			text = "(thinking) " + strings.TrimLeft(text, "\r\n") // nothing else sets it apart
		}
		v.stream(thoughtFlow, v.log, dim, text)
	}
}

func (v *view) note(s style, text string) {
	v.endFlow()
	v.log.line(s, prose(text))
}

func (v *view) noteAnswer(answer engine.Answer) {
	if v.withdrawn && answer.By == engine.ByPerson {
		v.note(yellow, "Answered elsewhere.")
	}
	v.withdrawn = false
}

func (v *view) showPrinted(e engine.Printed) {
	if e.Thought {
		v.think(e.Text)
		v.endFlow()
		return
	}
	v.result(e.Text)
	v.printed = e.Text
}

func (v *view) result(text string) {
	if v.opts.JSON || text == "" {
		return
	}
	if v.streams {
		text = prose(text)
	}
	v.endFlow()
	v.out.line(plain, text)
}

func (v *view) showRetry(e engine.Retrying) {
	text := "Trying again"
	if e.Wait > 0 {
		text += " in " + e.Wait.Round(time.Millisecond).String()
	}
	if e.Discarded && v.streams {
		text += ", so the text above is void"
	}
	v.note(yellow, text+": "+e.Reason)
}

func (v *view) endStep(e engine.StepEnded, now time.Time) {
	i := slices.IndexFunc(v.steps, func(s step) bool { return s.At == e.At })
	if i < 0 {
		return
	}
	started := v.steps[i]
	v.steps = slices.Delete(v.steps, i, i+1)
	handled := e.Outcome == engine.Failed && e.Next != ""
	switch {
	case v.opts.Steps:
		text := fmt.Sprintf("step %s (%s): %s in %s", e.At, started.Handler, e.Outcome, now.Sub(started.since).Round(time.Millisecond))
		if handled {
			text += ": " + e.Error
		}
		v.note(dim, text)
	case handled && v.progress && started.Show != chains.ShowNone:
		v.note(dim, fmt.Sprintf("Step %s failed, and the chain goes on: %s", e.Task, e.Error))
	}
}

// finish leaves the panes at the start of a line, with the result shown once.
func (v *view) finish(result session.Result, interrupted bool) {
	v.log.clearStatus()
	if interrupted && v.log.live && v.log.midLine == nil {
		v.log.put(eraseLine) // the terminal's own "^C"
	}
	v.endFlow()
	text := result.Text
	if v.streams {
		text = v.unshown
	}
	if result.Outcome == engine.Done && strings.TrimSpace(text) != strings.TrimSpace(v.printed) {
		v.result(text)
	}
}

func (v *view) drawStatus(frame int, elapsed time.Duration) {
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	doing := ""
	if n := len(v.steps); n > 0 {
		doing = v.steps[n-1].Task
	}
	if i := slices.IndexFunc(v.calls, func(c *call) bool { return !c.Hidden }); i >= 0 {
		doing = v.calls[i].status(v.log.width())
	}
	line := fmt.Sprintf("%c %s %s", spinner[frame%len(spinner)], elapsed.Truncate(time.Second), doing)
	v.log.setStatus(glimpse(line, v.log.width()-1))
}
