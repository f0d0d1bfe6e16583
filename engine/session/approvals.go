package session

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
)

var (
	// ErrAnswered refuses an answer to a question that has one.
	ErrAnswered = errors.New("it has been answered already")
	// ErrExpired refuses an answer that came after the policy's timeout. The call counts as denied.
	ErrExpired = errors.New("its time ran out, so the call is denied")
)

// An Approval is a question that a run waits on.
type Approval struct {
	ID       string          `json:"id"`
	Run      string          `json:"run"`
	Session  string          `json:"session"`
	Dir      string          `json:"dir"`
	Chain    string          `json:"chain"`
	Asked    time.Time       `json:"asked"`
	Expires  time.Time       `json:"expires,omitzero"`
	Question engine.Question `json:"question"`
}

// Approvals lists the open questions, oldest first.
func (h *Home) Approvals() ([]Approval, error) { return h.openApprovals("") }

// Approval gives an open question. For any other id the error is [ErrNotFound].
func (h *Home) Approval(id string) (Approval, error) {
	open, err := h.Approvals()
	if err != nil {
		return Approval{}, err
	}
	i := slices.IndexFunc(open, func(a Approval) bool { return a.ID == id })
	if i < 0 {
		return Approval{}, fmt.Errorf("approval %s: %w", id, ErrNotFound)
	}
	return open[i], nil
}

func (h *Home) openApprovals(session string) ([]Approval, error) {
	store, err := h.store()
	if err != nil {
		return nil, err
	}
	rows, err := store.OpenApprovals(session)
	if err != nil {
		return nil, err
	}
	list := make([]Approval, len(rows))
	redactorOf := h.gateRedactors(store)
	for i, row := range rows {
		r, err := redactorOf(row.SessionID)
		if err != nil {
			return nil, err
		}
		row.Question = row.Question.Redacted(r)
		if list[i], err = approvalOf(store, row); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func approvalOf(store *journal.Journal, row journal.Approval) (Approval, error) {
	a := Approval{ID: row.ID, Run: row.RunID, Session: row.SessionID, Asked: time.UnixMicro(row.Asked), Question: row.Question}
	if row.Expires != 0 {
		a.Expires = time.UnixMicro(row.Expires)
	}
	run, runErr := store.Run(row.RunID)
	session, sessionErr := store.Session(row.SessionID)
	a.Chain, a.Dir = run.Chain, session.Dir
	return a, errors.Join(runErr, sessionErr)
}

// Answer answers an open question, from any process. Of several answers exactly
// one counts. A process that is asking takes it up; otherwise [Home.OpenRun]
// and [Session.Resume] continue the run.
func (h *Home) Answer(id string, answer engine.Answer) (Approval, error) {
	store, err := h.store()
	if err != nil {
		return Approval{}, err
	}
	row, err := store.Approval(id)
	if err != nil {
		return Approval{}, err
	}
	approval, err := approvalOf(store, row)
	if err != nil {
		return approval, err
	}
	if err := row.Question.Check(answer); err != nil {
		return approval, err
	}
	answer.By = engine.ByPerson
	if !approval.Expires.IsZero() && time.Now().After(approval.Expires) {
		answer = engine.Answer{By: engine.ByTimeout}
	}
	switch _, won, err := store.Settle(id, answer); {
	case err != nil:
		return approval, err
	case !won:
		return approval, fmt.Errorf("approval %s: %w", id, ErrAnswered)
	case answer.By == engine.ByTimeout:
		return approval, fmt.Errorf("approval %s: %w", id, ErrExpired)
	}
	return approval, nil
}
