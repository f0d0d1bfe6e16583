package session

import (
	"context"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/policies"
)

// A SavedRule is what an "always" answer left behind for a project.
type SavedRule = effects.SavedRule

// SavedRules lists the rules of the project that dir is in, or all if that is "", oldest first.
func (h *Home) SavedRules(dir string) ([]SavedRule, error) { return h.resources.SavedRules(dir) }

// RemoveRule deletes a saved rule.
func (h *Home) RemoveRule(id string) error {
	store, err := h.store()
	if err != nil {
		return err
	}
	return store.RemoveRule(id)
}

// An Explanation is what the gate would say about a call, and why.
type Explanation = effects.Explanation

// Explain judges a model's call without making it, so a URL counts as composed.
// The tool is "toolset.tool", or a bare name that only one tool has.
func (h *Home) Explain(_ context.Context, opts Options, tool string, args []byte) (Explanation, error) {
	return h.resources.Explain(opts.Policy, opts.Dir, tool, args)
}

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

// Decisions lists the latest decisions in a folder, or in all if that is "", newest first. A limit of 0 lists all.
func (h *Home) Decisions(dir string, limit int) (list []Decision, _ error) {
	store, err := h.store()
	if err != nil {
		return nil, err
	}
	answers := map[string]engine.Answer{}
	types := []string{engine.CallDecided{}.Type(), engine.Answered{}.Type()}
	err = store.ReadBack(folderFilter(dir), types, func(s journal.Session, r journal.Record) bool {
		card := recordOf(r).Card()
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
			if delete(answers, card); e.Invalid == "" {
				list = append(list, d)
			}
		}
		return limit == 0 || len(list) < limit
	})
	if err != nil {
		return nil, err
	}
	return h.redactDecisions(store, list)
}
