package session

import (
	"cmp"
	"fmt"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/conversation"
	"github.com/catena/catena/engine/internal/host"
	"github.com/catena/catena/engine/internal/journal"
)

// A storedRun is a run as it is read back from the journal.
type storedRun struct {
	store  *journal.Journal
	row    journal.Run
	launch launch
	ended  engine.RunEnded // of the last pass, if that ended, without its output
	filled *engine.PromptFilled
	reader *journal.Reader
	past   *host.Past
	// steered says that its model got a message which the person sent during the turn.
	steered bool
}

// findRun reads all of a run but its records.
func (h *Home) findRun(id string) (run storedRun, err error) {
	if run.store, err = h.store(); err != nil {
		return run, err
	}
	if run.row, err = run.store.Run(id); err != nil {
		return run, err
	}
	run.launch, err = readLaunch(run.store, run.row.Launch)
	return run, err
}

// recall reads a run, and passes each of its records to visit if that is not nil.
func (h *Home) recall(id string, visit func(journal.Stored)) (storedRun, error) {
	run, err := h.findRun(id)
	if err != nil {
		return run, err
	}
	run.reader = run.store.Reader(run.row.SessionID, id)
	run.past = host.NewPast(run.store, run.reader)
	err = run.reader.Scan(func(r journal.Stored) {
		if visit != nil {
			visit(r)
		}
		switch e := r.Event.(type) {
		case engine.RunEnded:
			run.ended = engine.RunEnded{Place: e.Place, Outcome: e.Outcome, Error: e.Error, Budget: e.Budget}
		case engine.PromptFilled:
			run.filled = &e
		case engine.Steered:
			run.steered = run.steered || !e.Refused
		case engine.RunResumed:
			run.ended = engine.RunEnded{}
		}
		run.past.Apply(r)
	})
	return run, cmp.Or(err, run.past.Err())
}

// recallToRerun is [Home.recall] for a run that its chain and its input can repeat.
func (h *Home) recallToRerun(id string, visit func(journal.Stored)) (storedRun, error) {
	run, err := h.recall(id, visit)
	switch {
	case err != nil:
		return run, err
	case run.steered:
		return run, fmt.Errorf("run %s took a message during its turn, which a rerun would leave out: use /retry in its conversation, or in a fork of that", id)
	case run.past.Started().Script:
		return run, fmt.Errorf("run %s holds the calls of a Lua command, and no chain to run: run the command again", id)
	}
	return run, nil
}

// clock is the time that the run's macros give.
func (r *storedRun) clock() time.Time { return r.launch.Zone.at(cmp.Or(r.launch.Clock, r.row.Started)) }

// input is what the run started from: for a turn, the conversation up to its prompt.
func (r *storedRun) input() (any, error) {
	if started := r.past.Started(); started.Script {
		return started.Typed, nil
	}
	if input := r.past.Started().Input; input != nil {
		if r.filled != nil && r.past.Started().Pieces != nil { // a rerun starts from the whole input
			return withText(input.Data, r.filled.Text), nil
		}
		return input.Data, nil
	}
	state, err := conversation.Derive(func(apply func(journal.Record)) error {
		reached := false
		return r.store.Read(journal.Selection{Session: r.row.SessionID, Wanted: conversation.Reads}, func(record journal.Record) {
			_, fills := record.Event.(engine.PromptFilled)
			if !reached || fills && record.Run == r.row.ID {
				apply(record)
			}
			_, starts := record.Event.(engine.RunStarted)
			reached = reached || starts && record.Run == r.row.ID
		})
	})
	return state.Input(), err
}
