package acp

import (
	"crypto/rand"
	"log/slog"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/internal/progress"
)

// An origin says whether events are happening or were stored.
type origin int

const (
	live origin = iota
	replayed
)

// A transcript turns a session's events into what the editor shows. Live and
// replayed events differ in one thing: the editor has already shown a live prompt.
type transcript struct {
	notify func(sdk.SessionNotification)
	offers *capabilities
	// id is session's own, except in a sub-agent's transcript, where root is its address.
	id, session sdk.SessionId
	root        engine.Address
	outline     func(run string) []session.Stage

	mu              sync.Mutex
	origin          origin
	answer, thought voice
	cards           map[string]*card // the open ones
	work            progress.Fold[*job]
	stepCards       int
	agents          int // the run's sub-agents so far
	checklist       checklist
	// fork is the job whose lanes are being listed. Remarks are held until it ends.
	fork *job
	held []heldRemark
	// waiting keeps the cards open between turns, for the prompt that answers one of awaited.
	waiting bool
	awaited map[string]bool
	// promptLast says that nothing has been shown since a replayed prompt.
	promptLast bool
	explained  bool // the run's failure has been shown
	// A message's id is its number behind a prefix, which keeps it apart from those of the session's other processes.
	idPrefix string
	messages int
}

// A voice is one of the two running texts of a turn. Some editors join its chunks,
// whatever their message id, so it also parts messages with a blank line.
type voice struct {
	chunk func(text string, id *sdk.MessageId) sdk.SessionUpdate
	spoke bool
	// from is the source of the message under way, if midMessage, and id is its id.
	id         *sdk.MessageId
	from       engine.Address
	midMessage bool
}

func newTranscript(notify func(sdk.SessionNotification), id sdk.SessionId, offers *capabilities) *transcript {
	parent, _, _ := strings.Cut(string(id), "/")
	return &transcript{
		notify: notify, offers: offers, id: id, session: sdk.SessionId(parent), idPrefix: rand.Text()[:8] + "-",
		cards: map[string]*card{}, work: progress.Fold[*job]{Keep: progress.KeepWaiting}, awaited: map[string]bool{},
	}
}

func (t *transcript) begin(from origin) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.origin, t.promptLast = from, false
	t.newTurn()
}

// end closes what is still open, and shows a failure that no event has explained.
func (t *transcript) end(failure error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.waiting {
		t.abandonCards()
	}
	t.sendChecklist()
	if failure != nil && !t.explained {
		t.explain(failure.Error())
	}
}

func (t *transcript) newTurn() {
	t.answer, t.thought = voice{chunk: answerChunk}, voice{chunk: thoughtChunk}
	t.explained = false
}

func (t *transcript) show(record session.Record) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.passToChild(record)
	t.showWords(record)
	t.work.Take(record.Event, record.Time, func(w *work) { t.showWork(record, w) })
}

func (t *transcript) showWords(record session.Record) {
	switch e := record.Event.(type) {
	case engine.TextDelta:
		t.speak(&t.answer, e.At, e.Text)
	case engine.ThoughtDelta:
		t.speak(&t.thought, e.At, e.Text)
	case engine.Replied:
		t.replied(e)
	case engine.Printed:
		if e.Thought {
			t.say(&t.thought, e.Text)
		} else {
			t.say(&t.answer, e.Text)
		}
	case engine.Noticed:
		t.noticed(e)
	case engine.Retrying:
		t.retrying(e)
	case engine.CallRemarked:
		t.remark(e.At, "**Hook:**\n"+prose(e.Text))
	case engine.Steered:
		t.showPrompt(e.Prompt)
	case engine.Commanded:
		t.showPrompt(engine.Prompt{{Text: e.Text}})
	}
}

// showWork is given the work at the event's address, or nil.
func (t *transcript) showWork(record session.Record, w *work) {
	switch e := record.Event.(type) {
	case engine.RunStarted:
		t.abandonCards()
		t.showPrompt(asTyped(e))
		if !e.Aside {
			t.listRun(record.Run)
		}
	case engine.RunResumed:
		t.waiting = false
		t.listRun(record.Run)
	case engine.RunEnded:
		t.runEnded(e)
	case engine.Rewound:
		t.abandonCards()
	case engine.Cleared:
		t.abandonCards()
		if len(t.checklist.tasks) > 0 {
			t.checklist.tasks = nil
			t.checklistChanged()
		}
	case engine.StepStarted:
		t.stepStarted(w, record, e)
	case engine.StepEnded:
		t.stepEnded(w.View, e)
	case engine.Forked:
		if fork := t.forkAt(e.At); fork != nil {
			t.retitle(fork)
		}
	case engine.LaneStarted:
		t.laneStarted(w, record, e)
	case engine.LaneEnded:
		t.laneEnded(w.View, e)
	case engine.TasksUpdated:
		t.checklist.tasks = e.Tasks
		t.checklistChanged()
	case engine.CompactionStarted:
		t.compactionStarted(record.Card(), e.At)
	case engine.Compacted:
		t.compacted(record.Card(), e)
	case engine.CallDecided:
		t.callDecided(record.Card(), e)
	case engine.Asked:
		t.asked(record, e)
	case engine.Answered:
		t.answered(record.Card(), e.Answer)
	case engine.CallStarted:
		t.callStarted(w, record)
	case engine.OutputDelta:
		t.callOutput(record.Card(), e.Text)
	case engine.CallEnded:
		t.callEnded(w.View, record.Card(), e)
	}
}

// speak adds to the message from one source.
func (t *transcript) speak(v *voice, from engine.Address, text string) {
	if text == "" {
		return
	}
	if !v.midMessage || v.from != from {
		v.id = t.newMessageID()
		if v.spoke {
			text = "\n\n" + text
		}
	}
	v.spoke, v.midMessage, v.from = true, true, from
	t.open(v.chunk(text, v.id))
}

func (t *transcript) newMessageID() *sdk.MessageId {
	t.messages++
	return new(sdk.MessageId(t.idPrefix + strconv.Itoa(t.messages)))
}

// say adds a whole message.
func (t *transcript) say(v *voice, text string) {
	if text != "" {
		v.midMessage = false
		t.speak(v, "", text)
		v.midMessage = false
	}
}

// asTyped gives a run's prompt as the person sent it.
func asTyped(e engine.RunStarted) (prompt engine.Prompt) {
	for i, part := range e.Prompt {
		if part.Note == "" && (i > 0 || e.Typed == "") {
			prompt = append(prompt, part)
		}
	}
	if e.Typed != "" {
		return append(engine.Prompt{{Text: e.Typed}}, prompt...)
	}
	return prompt
}

func (t *transcript) showPrompt(prompt engine.Prompt) {
	if t.origin == live {
		return
	}
	t.newTurn()
	id := t.newMessageID()
	if t.promptLast && len(prompt) > 0 {
		t.showPart(engine.Part{Text: "\n\n"}, id)
	}
	for _, part := range prompt {
		t.showPart(part, id)
	}
}

func (t *transcript) showPart(part engine.Part, id *sdk.MessageId) {
	t.send(sdk.SessionUpdate{UserMessageChunk: &sdk.SessionUpdateUserMessageChunk{Content: blockOf(part), MessageId: id}})
	t.promptLast = true
}

func (t *transcript) runEnded(e engine.RunEnded) {
	if t.waiting = e.Outcome == engine.Waiting && t.awaitsAnswer(); t.waiting {
		t.endJobs(engine.Waiting)
	} else {
		t.abandonCards()
	}
	t.closeChecklist(e.Outcome)
	output := e.Unshown()
	if output != "" && len(e.JSON) > 0 {
		output = fenced("json", output)
	}
	t.say(&t.answer, output)
	if e.Outcome == engine.Failed && e.Error != "" {
		t.explain(e.Error)
	}
}

// explain puts a failure in the transcript: Zed's error banner may keep an older text.
func (t *transcript) explain(failure string) {
	t.explained = true
	t.say(&t.answer, quoted("**Stopped:**\n"+prose(failure)))
}

// later refreshes a card after a pause. A panic there costs only that refresh.
func (t *transcript) later(pause time.Duration, refresh func()) *time.Timer {
	return time.AfterFunc(pause, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		defer func() {
			if cause := recover(); cause != nil {
				slog.Error("panic", "cause", cause, "stack", string(debug.Stack()))
			}
		}()
		refresh()
	})
}
