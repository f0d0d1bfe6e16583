package temporal

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/session"
)

// An entry of a run's feed is an event, or a span that stands for those of a page's items.
type entry struct {
	Record json.RawMessage `json:"record,omitempty"`
	Span   *span           `json:"span,omitempty"`
}

// A span says how a stretch of a map's items have ended.
type span struct {
	At    engine.Address `json:"at"`
	First int            `json:"first"`
	Count int            `json:"count"`
	// Unfinished and Failed are by the items' positions in the whole list.
	Unfinished []int          `json:"unfinished,omitempty"`
	Failed     map[int]string `json:"failed,omitempty"`
	Usage      llm.Usage      `json:"usage,omitzero"`
	Started    time.Time      `json:"started"`
	Ended      time.Time      `json:"ended,omitzero"`
}

func (l *workflowLane) Emit(e engine.Event) error {
	l.progress.Observe(e)
	switch e := e.(type) {
	case engine.SecretsFound:
		l.redactor.Add(e.Secrets...)
		return nil
	case engine.StepStarted, engine.LaneStarted:
		if _, found := l.record.Facts[keyOf(e)]; !found && l.ctx.Err() != nil {
			return errCancelled
		}
	case engine.StepEnded:
		if e.Outcome == engine.Failed {
			l.record.failures.steps = append(l.record.failures.steps, e.At)
		}
	case engine.LaneEnded:
		if e.Outcome == engine.Failed {
			l.record.failures.laneFailed(e.At)
			if l.page != nil {
				l.page.noteFailure(e)
			}
		}
	}
	if !isUnwinding(e) {
		l.show(l.record, e)
	}
	return nil
}

// isUnwinding reports the end of something that the next workflow will go on with.
func isUnwinding(e engine.Event) bool {
	switch e := e.(type) {
	case engine.StepEnded:
		return e.Outcome == engine.Waiting
	case engine.LaneEnded:
		return e.Outcome == engine.Waiting
	case engine.Compacted:
		return e.Outcome == engine.Waiting
	}
	return false
}

func keyOf(e engine.Event) string {
	if notice, ok := e.(engine.Noticed); ok {
		return key(e.Type(), e.Address()) + " " + notice.Text
	}
	return key(e.Type(), e.Address())
}

var emitted = json.RawMessage("1")

// show puts an event in the feed, unless r says that it has been there.
func (l *workflowLane) show(r *record, e engine.Event) {
	key := keyOf(e)
	if _, found := r.Facts[key]; found {
		return
	}
	r.Facts[key] = emitted
	if l.page != nil {
		e = l.passOn(e)
	}
	if e != nil {
		record, err := session.Record{Run: l.Run, Time: workflow.Now(l.ctx), Event: engine.Redacted(l.redactor, e)}.MarshalJSON()
		must(err)
		l.Feed = append(l.Feed, entry{Record: record})
	}
}

// passOn gives what a page tells its run of an item's event, or nil.
func (l *workflowLane) passOn(event engine.Event) engine.Event {
	switch e := event.(type) {
	case engine.Printed, engine.Noticed:
		return e
	case engine.Replied:
		if e.Show == chains.ShowAnswer {
			return e
		}
		l.Usage = l.Usage.Plus(e.Paid())
	case engine.Charged:
		l.Usage = l.Usage.Plus(e.Usage)
	case engine.CallEnded:
		if e.Outcome == engine.Denied {
			return engine.Noticed{Place: e.Place, Text: fmt.Sprintf("%s: %.200s: %s", e.At, l.ruling(e.At).Action.Title, e.Text)}
		}
	}
	return nil
}

// A status is what a workflow tells whoever follows it.
type status struct {
	// Feed is the next part of a run's feed, which has Length entries so far.
	Feed   []entry `json:"feed,omitempty"`
	Length int     `json:"length"`
	// Pages are those under way, by their ids. A page has Progress instead.
	Pages    []string `json:"pages,omitempty"`
	Progress *span    `json:"progress,omitempty"`
	Open     []string `json:"open,omitempty"`
	// Busy says that the workflow waits for more than answers and pages.
	Busy bool `json:"busy,omitempty"`
}

func (x *execution) status(from int) (status, error) {
	s := status{Length: len(x.Feed), Pages: slices.Sorted(maps.Keys(x.Pages)), Busy: x.pending > 0 || x.draining}
	for _, q := range x.Questions {
		if q.isOpen() {
			s.Open = append(s.Open, q.Approval.ID)
		}
	}
	// An answer that is too large to go inline would be stored, at each poll.
	room := inlineBytes / 2
	if x.page != nil {
		s.Progress = redact.Value(x.redactor, x.page.span(room))
		return s, nil
	}
	const spanBytes = 250
	for i := max(from, 0); i < len(x.Feed) && room > 0; i++ {
		s.Feed = append(s.Feed, x.Feed[i])
		room -= max(len(x.Feed[i].Record), spanBytes)
	}
	s.Feed = redact.Value(x.redactor, s.Feed) // a value may have been named as a secret since
	return s, nil
}
