package acp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/internal/progress"
)

// A large run must not flood the editor. Past these limits it shows as counts.
const (
	maxLaneCards     = 32  // of one fork, and as many again for lanes that fail
	maxStepCards     = 200 // of one run, its lanes included
	progressInterval = 200 * time.Millisecond
)

// laneMark starts the name of a lane, which sets it under its fork.
const laneMark = "↳ "

// maxTagRunes leaves most of a call's title to the call.
const maxTagRunes = 24

// work has no job if the editor is told nothing of it, or if it is a call with an ordinary card.
type work = progress.Work[*job]

// A job is the card of a step, a lane or a sub-agent that is under way. Its title says how far the work has come.
type job struct {
	work     *work
	id, name string
	// tag is the short name that the calls of a sub-agent or a lane bear.
	tag   string
	shown bool
	// quiet keeps what happens inside from having cards, unless it leads to a question.
	quiet bool
	// inLane is true of a lane, a sub-agent and all that is inside one.
	inLane bool
	// prompts are those of a call that runs several sub-agents.
	prompts []string
	child   *transcript
	// workflow is the text of the workflow that a call runs, which stays on its card.
	workflow []sdk.ToolCallContent

	calls         int
	doing, report string
	sent          string // the last title
	pause         *time.Timer
}

func (j *job) title() string {
	parts := []string{j.name}
	lanes := cmp.Or(j.work.Lanes, &progress.Lanes{})
	if lanes.Total > 0 {
		parts = append(parts, fmt.Sprintf("%d of %d done", lanes.Done, lanes.Total))
	}
	if failed := failedLanes(lanes); failed > 0 {
		parts = append(parts, fmt.Sprintf("%d failed", failed))
	}
	switch {
	case j.calls == 1:
		parts = append(parts, "1 call")
	case j.calls > 1:
		parts = append(parts, fmt.Sprintf("%d calls", j.calls))
	}
	if j.doing != "" && lanes.Total == 0 {
		parts = append(parts, headline(j.doing))
	}
	return escapeMarkdown(strings.Join(parts, " · "))
}

// failedLanes counts stopped lanes too, since their cards can only show as failed.
func failedLanes(l *progress.Lanes) int { return l.Failed + l.Stopped }

// headline is the start of a text, for a title.
func headline(text string) string { return firstRunes(text, 80) }

func firstRunes(text string, maxRunes int) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if short := fmt.Sprintf("%.*s", maxRunes, line); short != line {
		line = short + "…"
	}
	return oneLine(line)
}

func cardAt(run string, at engine.Address) string {
	return session.Record{Run: run, Event: engine.CallStarted{Place: engine.Place{At: at}}}.Card()
}

// jobAt finds the innermost job that holds an address.
func (t *transcript) jobAt(at engine.Address) *job {
	for w := range t.work.Around(at) {
		if w.View != nil {
			return w.View
		}
	}
	return nil
}

// ownerAt finds the innermost sub-agent or lane that holds an address.
func (t *transcript) ownerAt(at engine.Address) *job {
	for w := range t.work.Around(at) {
		if w.View != nil && w.View.tag != "" {
			return w.View
		}
	}
	return nil
}

func (t *transcript) isQuiet(at engine.Address) bool {
	j := t.jobAt(at)
	return j != nil && j.quiet
}

func (t *transcript) addJob(w *work, id, name string) *job {
	j := &job{work: w, id: id, name: name}
	if around := t.jobAt(w.At); around != nil {
		j.quiet, j.inLane = around.quiet, around.inLane
	}
	w.View = j
	return j
}

func (t *transcript) revealJob(j *job, meta sdk.Meta) {
	j.shown, j.sent = true, j.title()
	t.open(thinkingCard(j.id, j.sent, meta))
}

// retitle sends a job's title at once, and then no more often than it can be read.
func (t *transcript) retitle(j *job) {
	if !j.shown || t.origin == replayed || t.waiting || j.pause != nil || j.title() == j.sent {
		return
	}
	j.sent = j.title()
	t.change(j.id, sdk.ToolCallStatusInProgress, sdk.WithUpdateTitle(j.sent))
	j.pause = t.later(progressInterval, func() {
		j.pause = nil
		t.retitle(j)
	})
}

// noteWork tells the jobs around an address what is being done there.
func (t *transcript) noteWork(at engine.Address, doing string, calls int) {
	for w := range t.work.Around(at) {
		if j := w.View; j != nil {
			j.doing, j.calls = doing, j.calls+calls
			t.retitle(j)
		}
	}
}

func (t *transcript) endJob(j *job, outcome engine.Outcome, text string) {
	if j == nil {
		return
	}
	j.doing = ""
	status := sdk.ToolCallStatusFailed
	switch outcome {
	case engine.Waiting:
		status = sdk.ToolCallStatusPending
	case engine.Done:
		status, text = sdk.ToolCallStatusCompleted, cmp.Or(text, j.report)
	default:
		text = cmp.Or(text, "It was "+string(outcome)+".")
	}
	body := slices.Clone(j.workflow)
	if text != "" {
		body = append(body, plainContent(text))
	}
	if j.shown {
		t.change(j.id, status, sdk.WithUpdateTitle(j.title()), withBody(body...))
	}
	if outcome != engine.Waiting {
		j.shown = false
		t.endChild(j)
	}
	if j == t.fork {
		t.releaseRemarks()
	}
}

// endJobs ends what a run left open, from the inside out.
func (t *transcript) endJobs(outcome engine.Outcome) {
	for _, w := range slices.Backward(t.work.ByAddress()) {
		t.endJob(w.View, outcome, "")
	}
}

func (t *transcript) stepStarted(w *work, record session.Record, e engine.StepStarted) {
	forks := e.Handler.Forks()
	around := t.jobAt(e.At)
	step, listed := t.markStep(e)
	switch {
	case w.View != nil, e.Show == chains.ShowNone && !forks:
		return
	case e.Show == chains.ShowNone:
	case e.Handler.Chats():
		t.noteWork(e.At, "thinking", 0)
	case e.Handler != chains.ExecuteToolCalls:
		t.noteWork(e.At, e.Task, 0)
	}
	// A question has a card of its own.
	listed = listed || around != nil && around.workflow != nil && e.At.Parent() == around.work.At
	visible := listed && e.Handler != chains.Ask || forks && e.Show != chains.ShowNone && around != nil && !around.inLane
	if !visible && !forks {
		return
	}
	j := t.addJob(w, record.Card()+":step", stepName(session.Stage{Task: e.Task, Description: step.Description}))
	if visible && t.takeStepCard() {
		t.revealJob(j, nil)
	}
}

func (t *transcript) takeStepCard() bool {
	t.stepCards++
	return t.stepCards <= maxStepCards
}

// forkAt gives the job that has forked at an address, or nil.
func (t *transcript) forkAt(at engine.Address) *job {
	if w := t.work.Forker(at); w != nil && w.Lanes != nil {
		return w.View
	}
	return nil
}

func (t *transcript) laneStarted(w *work, record session.Record, e engine.LaneStarted) {
	fork := t.forkAt(e.At.Parent())
	if fork == nil || w.View != nil {
		return
	}
	j := t.addJob(w, record.Card()+":lane", laneMark+headline(e.Label))
	j.inLane, j.tag = true, firstRunes(e.Label, maxTagRunes)
	if t.fork == nil && fork.shown {
		t.fork = fork
	}
	switch prompt, isAgent := lanePrompt(fork.prompts, e.At); {
	case isAgent && fork.shown:
		t.nameAgent(j, prompt)
		j.name = laneMark + j.name
		t.revealJob(j, t.childMeta(record.Card()))
		t.startChild(j, record, prompt)
	case fork.work.Lanes.Started > maxLaneCards:
		j.quiet = true
	case fork.shown && t.takeStepCard():
		t.revealJob(j, nil)
	}
}

func (t *transcript) laneEnded(j *job, e engine.LaneEnded) {
	fork := t.forkAt(e.At.Parent())
	if j == nil || fork == nil || e.Outcome == engine.Waiting {
		return
	}
	if e.Outcome == engine.Failed && !j.shown && fork.shown && failedLanes(fork.work.Lanes) <= maxLaneCards {
		t.revealJob(j, nil)
	}
	t.endJob(j, e.Outcome, e.Error)
	t.retitle(fork)
}
