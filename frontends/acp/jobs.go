package acp

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// A large run must not flood the editor. Past these limits it shows as counts.
const (
	maxLaneCards     = 32  // of one fork, and as many again for lanes that fail
	maxStepCards     = 200 // of one run, its lanes included
	progressInterval = 200 * time.Millisecond
)

// A job is a step, a lane or a sub-agent that is under way. Its card's title says how far it has come.
type job struct {
	id, name string
	around   *job
	shown    bool
	// quiet keeps what happens inside from having cards, unless it leads to a question.
	quiet bool
	// inLane is true of a lane, a sub-agent and all that is inside one.
	inLane bool
	// prompts are those of a call that runs several sub-agents.
	prompts []string
	child   *transcript

	lanes, started, ended, failed, calls int
	doing, report                        string
	sent                                 string // the last title
	pause                                *time.Timer
}

func (j *job) title() string {
	parts := []string{j.name}
	if j.lanes > 0 {
		parts = append(parts, fmt.Sprintf("%d of %d done", j.ended-j.failed, j.lanes))
	}
	if j.failed > 0 {
		parts = append(parts, fmt.Sprintf("%d failed", j.failed))
	}
	switch {
	case j.calls == 1:
		parts = append(parts, "1 call")
	case j.calls > 1:
		parts = append(parts, fmt.Sprintf("%d calls", j.calls))
	}
	if j.doing != "" && j.lanes == 0 {
		parts = append(parts, headline(j.doing))
	}
	return escapeMarkdown(strings.Join(parts, " · "))
}

// headline is the start of a text, for a title.
func headline(text string) string {
	const maxRunes = 80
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
	for ; at != "" && len(t.jobs) > 0; at = at.Parent() {
		if j := t.jobs[at]; j != nil {
			return j
		}
	}
	return nil
}

func (t *transcript) isQuiet(at engine.Address) bool {
	j := t.jobAt(at)
	return j != nil && j.quiet
}

func (t *transcript) addJob(at engine.Address, id, name string) *job {
	j := &job{id: id, name: name, around: t.jobAt(at)}
	if j.around != nil {
		j.quiet, j.inLane = j.around.quiet, j.around.inLane
	}
	t.jobs[at] = j
	return j
}

func (t *transcript) revealJob(j *job, meta sdk.Meta) {
	j.shown, j.sent = true, j.title()
	t.open(thinkingCard(j.id, j.sent, meta))
}

// progress sends a job's title at once, and then no more often than it can be read.
func (t *transcript) progress(j *job) {
	if !j.shown || t.origin == replayed || t.waiting || j.pause != nil || j.title() == j.sent {
		return
	}
	j.sent = j.title()
	t.change(j.id, sdk.ToolCallStatusInProgress, sdk.WithUpdateTitle(j.sent))
	j.pause = t.later(progressInterval, func() {
		j.pause = nil
		t.progress(j)
	})
}

// noteWork tells the jobs around an address what is being done there.
func (t *transcript) noteWork(at engine.Address, doing string, calls int) {
	for j := t.jobAt(at); j != nil; j = j.around {
		j.doing, j.calls = doing, j.calls+calls
		t.progress(j)
	}
}

func (t *transcript) endJob(at engine.Address, outcome engine.Outcome, text string) {
	j := t.jobs[at]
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
	var body []sdk.ToolCallContent
	if text != "" {
		body = append(body, plainContent(text))
	}
	if j.shown {
		t.change(j.id, status, sdk.WithUpdateTitle(j.title()), withBody(body...))
	}
	if outcome != engine.Waiting {
		j.shown = false
		delete(t.jobs, at)
		t.endChild(j)
	}
}

// endJobs ends what a run left open, from the inside out.
func (t *transcript) endJobs(outcome engine.Outcome) {
	for _, at := range slices.Backward(slices.Sorted(maps.Keys(t.jobs))) {
		t.endJob(at, outcome, "")
	}
}

func (t *transcript) stepStarted(record session.Record, e engine.StepStarted) {
	forks := e.Handler == chains.Map || e.Handler == chains.Parallel
	around := t.jobAt(e.At)
	step, listed := t.planStep(e)
	switch {
	case t.jobs[e.At] != nil, e.Show == chains.ShowNone && !forks:
		return
	case e.Show == chains.ShowNone:
	case e.Handler == chains.ChatCompletion:
		t.noteWork(e.At, "thinking", 0)
	case e.Handler != chains.ExecuteToolCalls:
		t.noteWork(e.At, e.Task, 0)
	}
	// A question has a card of its own.
	visible := listed && e.Handler != chains.Ask || forks && e.Show != chains.ShowNone && around != nil && !around.inLane
	if !visible && !forks {
		return
	}
	j := t.addJob(e.At, record.Card()+":step", stepName(session.Stage{Task: e.Task, Description: step.Description}))
	if visible && t.takeStepCard() {
		t.revealJob(j, nil)
	}
}

func (t *transcript) takeStepCard() bool {
	t.stepCards++
	return t.stepCards <= maxStepCards
}

func (t *transcript) forked(e engine.Forked) {
	if j := t.jobAt(e.At); j != nil {
		j.lanes, j.started, j.ended, j.failed = e.Lanes, 0, 0, 0
		t.progress(j)
	}
}

func (t *transcript) laneStarted(record session.Record, e engine.LaneStarted) {
	fork := t.jobAt(e.At.Parent())
	if fork == nil || t.jobs[e.At] != nil {
		return
	}
	fork.started++
	j := t.addJob(e.At, record.Card()+":lane", "↳ "+headline(e.Label))
	j.inLane = true
	switch prompt, isAgent := lanePrompt(fork.prompts, e.At); {
	case isAgent && fork.shown:
		j.name = "↳ " + headline(prompt)
		t.revealJob(j, t.childMeta(record.Card()))
		t.startChild(j, record, prompt)
	case fork.started > maxLaneCards:
		j.quiet = true
	case fork.shown && t.takeStepCard():
		t.revealJob(j, nil)
	}
}

func (t *transcript) laneEnded(e engine.LaneEnded) {
	j := t.jobs[e.At]
	if j == nil || e.Outcome == engine.Waiting {
		return
	}
	fork := j.around
	if fork.ended++; e.Outcome != engine.Done {
		fork.failed++
	}
	if e.Outcome == engine.Failed && !j.shown && fork.shown && fork.failed <= maxLaneCards {
		t.revealJob(j, nil)
	}
	t.endJob(e.At, e.Outcome, e.Error)
	t.progress(fork)
}
