package acp

import (
	"fmt"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
)

// An editor may let a notice fade, and keeps none. So what explains a step's
// words, such as that they are cut short or discarded, always goes in the thread.

func (t *transcript) sendsNotices() bool { return t.origin == live && t.offers.notices() }

func (t *transcript) noticed(e engine.Noticed) {
	title, detail, _ := strings.Cut(strings.TrimSpace(e.Text), "\n")
	if t.sendsNotices() && e.At == "" && title != "" {
		t.sendNotice(title, detail)
		return
	}
	t.noteInLane(e.At, title)
	t.remark(e.At, prose(e.Text))
}

// A heldRemark waits for the end of a fork, so that it does not part the cards of its lanes.
type heldRemark struct{ lane, markdown string }

// remark adds Catena's own words to the thread.
func (t *transcript) remark(at engine.Address, markdown string) {
	if t.fork == nil {
		t.say(&t.answer, quoted(markdown))
		return
	}
	held := heldRemark{markdown: markdown}
	if owner := t.ownerAt(at); owner != nil {
		held.lane = owner.tag
	}
	t.held = append(t.held, held)
}

// noteInLane shows on a lane's card, at once, what may explain why it is slow.
func (t *transcript) noteInLane(at engine.Address, text string) {
	if t.fork != nil {
		t.noteWork(at, text, 0)
	}
}

func (t *transcript) releaseRemarks() {
	held := t.held
	t.fork, t.held = nil, nil
	for _, r := range held {
		if r.lane != "" {
			r.markdown = "*In " + escapeMarkdown(r.lane) + "*\n\n" + r.markdown
		}
		t.say(&t.answer, quoted(r.markdown))
	}
}

func (t *transcript) retrying(e engine.Retrying) {
	t.thought.midMessage = false
	title := "Trying again"
	if wait := e.Wait.Round(100 * time.Millisecond); wait > 0 {
		title += fmt.Sprint(" in ", wait)
	}
	if e.Discarded {
		title += "; the unfinished reply is discarded"
	}
	if t.sendsNotices() && !e.Discarded {
		t.sendNotice(title, e.Reason)
		return
	}
	markdown := "**" + title + ":**\n" + prose(e.Reason)
	if e.Discarded { // it is about the text just above
		t.say(&t.answer, quoted(markdown))
		return
	}
	t.noteInLane(e.At, title+": "+e.Reason)
	t.remark(e.At, markdown)
}

// sendNotice takes plain text.
func (t *transcript) sendNotice(title, detail string) {
	t.send(sdk.SessionUpdate{Notice: &sdk.SessionUpdateNotice{
		Severity: sdk.NoticeSeverityWarning, Title: visible(title), Description: optional(visible(detail)),
	}})
}
