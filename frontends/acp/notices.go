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
	t.say(&t.answer, quoted(prose(e.Text)))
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
	t.say(&t.answer, quoted("**"+title+":**\n"+prose(e.Reason)))
}

// sendNotice takes plain text.
func (t *transcript) sendNotice(title, detail string) {
	t.send(sdk.SessionUpdate{Notice: &sdk.SessionUpdateNotice{
		Severity: sdk.NoticeSeverityWarning, Title: visible(title), Description: optional(visible(detail)),
	}})
}
