package trace

import (
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/host"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/policies"
)

// A Decision is how the gate settled one call.
type Decision struct {
	Time    time.Time `json:"time"`
	Session string    `json:"session"`
	Run     string    `json:"run"`
	Dir     string    `json:"dir"`
	Tool    string    `json:"tool"`
	Title   string    `json:"title"`
	Allowed bool      `json:"allowed"`
	// By is "policy", "person", "auto", "judge" or "timeout", and empty if no answer was given.
	By     string            `json:"by"`
	Policy policies.Decision `json:"policy"`
	// Reason is the one that came with the answer.
	Reason string `json:"reason,omitempty"`
}

// Decisions reads the latest decisions in a folder, newest first, each hidden by the redactor of its session.
func Decisions(store *journal.Journal, dir string, limit int, redactorOf func(session string) (*redact.Redactor, error)) (list []Decision, _ error) {
	answers := map[string]engine.Answer{}
	types := []string{engine.CallDecided{}.Type(), engine.Answered{}.Type()}
	err := store.ReadBack(dir, types, func(s journal.Session, r journal.Record) bool {
		card := host.Card(r.Run, r.Event.Address())
		switch e := r.Event.(type) {
		case engine.Answered:
			answers[card] = e.Answer
		case engine.CallDecided:
			d := Decision{
				Time: r.Time, Session: s.ID, Run: r.Run, Dir: s.Dir, Tool: e.Call.Name(), Title: e.Action.Title,
				Allowed: e.Decision.Action == policies.Allow, By: "policy", Policy: e.Decision,
			}
			if answer, asked := answers[card]; asked || e.Decision.Action == policies.Approve {
				d.Allowed, d.By, d.Reason = answer.Approved, string(answer.By), answer.Reason
			}
			delete(answers, card)
			if e.Invalid == "" {
				list = append(list, d)
			}
		}
		return limit == 0 || len(list) < limit
	})
	if err != nil {
		return nil, err
	}
	for i, d := range list {
		r, err := redactorOf(d.Session)
		if err != nil {
			return nil, err
		}
		list[i].Title, list[i].Policy, list[i].Reason = r.Command(d.Title), redact.Value(r, d.Policy), r.Text(d.Reason)
	}
	return list, nil
}
