package session

import (
	"encoding/json"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/conversation"
	"github.com/catena/catena/engine/internal/host"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/llm"
)

// A Record is an event, with its run and its time.
type Record struct {
	Run   string
	Time  time.Time
	Event engine.Event
}

func recordOf(r journal.Record) Record { return Record{r.Run, r.Time, r.Event} }

// Card names the call or step that the event belongs to, uniquely within the session.
func (r Record) Card() string { return host.Card(r.Run, r.Event.Address()) }

// MarshalJSON gives one object: "type", "run", "time", and then the event's own fields.
func (r Record) MarshalJSON() ([]byte, error) {
	head, err := json.Marshal(struct {
		Type string    `json:"type"`
		Run  string    `json:"run"`
		Time time.Time `json:"time"`
	}{r.Event.Type(), r.Run, r.Time})
	if err != nil {
		return nil, err
	}
	fields, err := plainjson.Marshal(r.Event)
	if err != nil {
		return nil, err
	}
	rest := fields[1:]
	if len(rest) == 1 {
		return head, nil
	}
	head[len(head)-1] = ','
	return append(head, rest...), nil
}

// UnmarshalJSON reads what [Record.MarshalJSON] gives for a stored event. Event is nil if its type is unknown.
func (r *Record) UnmarshalJSON(data []byte) (err error) {
	var head struct {
		Type, Run string
		Time      time.Time
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	r.Run, r.Time = head.Run, head.Time
	r.Event, err = journal.DecodeEvent(head.Type, data)
	return err
}

// Replay shows a stored record. A reply comes after deltas that hold its text,
// so the code that shows live events shows stored ones too.
func (r Record) Replay(show func(Record)) {
	if e, ok := r.Event.(engine.Replied); ok {
		for _, part := range []llm.Delta{{Thought: e.Message.Thinking}, {Text: e.Message.Content}} {
			if delta := host.Delta(e.Place, e.Show, part); delta != nil {
				show(Record{r.Run, r.Time, delta})
			}
		}
	}
	show(r)
}

// Replay replays each of the session's records.
func (s *Session) Replay(show func(Record)) error {
	select {
	case s.running <- struct{}{}:
		defer func() { <-s.running }()
	default:
		return s.home.Replay(s.id, show)
	}
	if s.state != nil {
		return s.home.Replay(s.id, show)
	}
	// The next turn needs the conversation, which is in the same records.
	state := &conversation.State{}
	err := s.home.replay(s.id, show, state.Apply)
	if err == nil && !state.IsOutdated() {
		s.state = state
	}
	return err
}

// Replay is [Session.Replay] for a session that is closed, or open elsewhere.
func (h *Home) Replay(id string, show func(Record)) error {
	return h.replay(id, show, func(journal.Record) {})
}

func (h *Home) replay(id string, show func(Record), apply func(journal.Record)) error {
	store, err := h.store()
	if err != nil {
		return err
	}
	wanted := func(eventType string) bool {
		return eventType != journal.Began{}.Type() && eventType != journal.Sent{}.Type() && eventType != journal.Format{}.Type()
	}
	records := store.ReadAhead(journal.Selection{Session: id, Wanted: wanted})
	defer records.Close()
	redactor, err := h.redactorOf(store, id, engine.SecretsFound{}, engine.CallDecided{})
	if err != nil {
		return err
	}
	secrets := storedSecrets{redactor}
	return records.Each(func(r journal.Record) {
		apply(r)
		secrets.take(r) // the session may have gone on meanwhile
		if !journal.IsInternal(r.Event) {
			r.Event = engine.Redacted(redactor, r.Event)
			recordOf(r).Replay(show)
		}
	})
}

// ReplayRun shows the stored events of one of a session's runs, with no deltas.
// It takes no lock, so the session may be open elsewhere.
func (h *Home) ReplayRun(session, run string, show func(Record)) error {
	store, err := h.store()
	if err != nil {
		return err
	}
	return store.Read(journal.Selection{Session: session, Run: run}, func(r journal.Record) {
		if !journal.IsInternal(r.Event) {
			show(recordOf(r))
		}
	})
}
