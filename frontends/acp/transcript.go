package acp

import (
	"fmt"
	"sync"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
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
	updates         *updates
	displayTerminal bool

	mu              sync.Mutex
	origin          origin
	answer, thought voice
	cards           map[string]*card // the open ones
	// promptLast says that nothing has been shown since a replayed prompt.
	promptLast bool
	explained  bool // the run's failure has been shown
}

// A voice is one of the two running texts of a turn. Editors join its chunks,
// whatever their message id, so it parts messages with a blank line.
type voice struct {
	stream *stream
	spoke  bool
	// from is the source of the message under way, if midMessage.
	from       engine.Address
	midMessage bool
}

func newTranscript(u *updates, displayTerminal bool) *transcript {
	return &transcript{updates: u, displayTerminal: displayTerminal, cards: map[string]*card{}}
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
	t.abandonCards()
	if failure != nil && !t.explained {
		t.explain(failure.Error())
	}
}

func (t *transcript) newTurn() {
	t.abandonCards()
	t.answer, t.thought = voice{stream: t.updates.message}, voice{stream: t.updates.thought}
	t.explained = false
}

func (t *transcript) show(record session.Record) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch e := record.Event.(type) {
	case engine.TextDelta:
		t.speak(&t.answer, e.At, e.Text)
	case engine.ThoughtDelta:
		t.speak(&t.thought, e.At, e.Text)
	case engine.Replied:
		t.answer.midMessage, t.thought.midMessage = false, false
	case engine.Printed:
		if e.Thought {
			t.say(&t.thought, e.Text)
		} else {
			t.say(&t.answer, e.Text)
		}
	case engine.Noticed:
		t.say(&t.answer, quoted(prose(e.Text)))
	case engine.Retrying:
		t.say(&t.answer, quoted(retryNotice(e)))
		t.thought.midMessage = false
	case engine.RunStarted:
		t.runStarted(e)
	case engine.RunEnded:
		t.runEnded(e)
	case engine.CallDecided:
		t.callDecided(record.Card(), e)
	case engine.Asked:
		t.asked(record.Card(), e)
	case engine.Answered:
		t.answered(record.Card(), e.Answer)
	case engine.CallStarted:
		t.callStarted(record.Card())
	case engine.OutputDelta:
		t.callOutput(record.Card(), e.Text)
	case engine.CallEnded:
		t.callEnded(record.Card(), e.CallResult)
	}
}

// speak adds to the message from one source.
func (t *transcript) speak(v *voice, from engine.Address, text string) {
	if text == "" {
		return
	}
	if v.spoke && (!v.midMessage || v.from != from) {
		text = "\n\n" + text
	}
	v.spoke, v.midMessage, v.from = true, true, from
	t.promptLast = false
	t.updates.out.text(v.stream, text)
}

// say adds a whole message.
func (t *transcript) say(v *voice, text string) {
	if text != "" {
		v.midMessage = false
		t.speak(v, "", text)
		v.midMessage = false
	}
}

func (t *transcript) runStarted(e engine.RunStarted) {
	if t.origin == live {
		return
	}
	t.newTurn()
	if t.promptLast && len(e.Prompt) > 0 {
		t.showPart(engine.Part{Text: "\n\n"})
	}
	for _, part := range e.Prompt {
		t.showPart(part)
	}
}

func (t *transcript) showPart(part engine.Part) {
	t.updates.send(chunkUpdate{Update: "user_message_chunk", Content: blockOf(part)})
	t.promptLast = true
}

func (t *transcript) runEnded(e engine.RunEnded) {
	t.abandonCards()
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

func retryNotice(e engine.Retrying) string {
	notice := "**Trying again"
	if wait := e.Wait.Round(100 * time.Millisecond); wait > 0 {
		notice += fmt.Sprint(" in ", wait)
	}
	if e.Discarded {
		notice += "; the unfinished reply is discarded"
	}
	return notice + ":**\n" + prose(e.Reason)
}
