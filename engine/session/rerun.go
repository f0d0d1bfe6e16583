package session

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/llm"
)

// ErrEditedEarlier is wrapped by the error for an edit to a task whose records a rerun would reuse.
var ErrEditedEarlier = errors.New("the chain changed before the task to start from")

// Rerun makes a new run from the records of another, up to its first visit to a
// top-level task, and returns its session for [Session.Resume]. Of the options
// it takes Chain, an edited chain to go on with, and those that connect a frontend.
func (h *Home) Rerun(runID, fromTask string, opts Options) (*Session, error) {
	cut := recordsBefore{task: fromTask}
	old, err := h.recallToRerun(runID, cut.take)
	if err != nil {
		return nil, err
	}
	if !cut.reached {
		return nil, fmt.Errorf("task %q %w among the top-level tasks that run %s reached: %s",
			fromTask, ErrNotFound, runID, strings.Join(cut.visited, ", "))
	}
	next, err := h.relaunch(old, opts)
	if err != nil {
		return nil, err
	}
	if err := h.checkVarsOf(next, opts.Vars); err != nil {
		return nil, err
	}
	if next.edited != nil {
		if edited := editedAmong(cut.visited[:len(cut.visited)-1], old.launch.Bundle, next.edited, old.past.HasFormat1()); len(edited) > 0 {
			return nil, fmt.Errorf("%w: it has edits in %s, whose results come from the old run when it starts at %s: use --from %s, leave out --from, or undo those edits",
				ErrEditedEarlier, strings.Join(edited, ", "), fromTask, edited[0])
		}
	}
	return h.adoptRun(next, old, cut.records, opts)
}

// A successor is a run that is about to be made from another.
type successor struct {
	launch  launch
	started engine.RunStarted
	edited  *chains.Graph // nil if it keeps the chain
}

// relaunch gives a run with the input, the flags and the clock of another, and the chain that the options name, if any.
func (h *Home) relaunch(old storedRun, opts Options) (next successor, err error) {
	input, err := old.input()
	if err != nil {
		return next, err
	}
	next.launch, next.started = old.launch, engine.RunStarted{Chain: old.row.Chain, Input: &engine.Value{Data: input}}
	next.launch.Features.Conversation = false
	next.launch.Clock, next.launch.Lineage = old.clock().UnixMicro(), nil
	if opts.Chain == "" {
		return next, nil
	}
	if next.edited, _, err = h.LoadChain(opts.Chain, config.ForRun, opts.Dir); err != nil {
		return next, err
	}
	next.launch.Bundle, next.started.Chain = next.edited.Bundle(), next.edited.Name()
	next.launch.Options = next.launch.Options.withVars(opts.Vars).withoutSecrets(next.edited)
	_, err = next.launch.Options.readVars(next.edited)
	return next, err
}

// adoptRun stores a successor in a session of its own, with some of the old run's records.
func (h *Home) adoptRun(next successor, old storedRun, records journal.Positions, opts Options) (*Session, error) {
	s, err := h.NewSession(Options{Dir: next.launch.Options.Dir, Purpose: config.ForRun, Show: opts.Show, Ask: opts.Ask, Vars: opts.Vars, Budget: opts.Budget, Purse: opts.Purse})
	if err != nil {
		return nil, err
	}
	if err := s.adopt(next.launch, next.started, old.reader, records); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// recordsBefore finds a run's records until it first visits a top-level task.
type recordsBefore struct {
	task    string
	reached bool
	records journal.Positions
	visited []string
}

func (c *recordsBefore) take(r journal.Stored) {
	switch e := r.Event.(type) {
	case engine.RunEnded:
		return
	case engine.StepStarted:
		if !c.reached && e.At.Parent() == "" && !slices.Contains(c.visited, e.Task) {
			c.visited, c.reached = append(c.visited, e.Task), e.Task == c.task
		}
	}
	if !c.reached {
		c.records.Add(r.Position)
	}
}

// adopt stores another run's records as a run of this new session, which starts with the given event.
func (s *Session) adopt(p launch, started engine.RunStarted, from *journal.Reader, records journal.Positions) (err error) {
	if err := s.ready(); err != nil {
		return err
	}
	run := journal.Run{ID: journal.NewID(), Chain: started.Chain, Started: time.Now().UnixMicro()}
	if run.Launch, err = s.writer.Blob(p); err != nil {
		return err
	}
	s.writer.CreateRun(run, started.Chain)
	readErr := from.Read(records, func(r journal.Stored) {
		switch e := r.Event.(type) {
		case engine.Charged: // the old run has paid it
			return
		case engine.RunStarted:
			r.Event = started
		case journal.GenerateFailed:
			e.Usage = llm.Usage{}
			r.Event = e
		case engine.Replied:
			e.Reused = true
			r.Event = e
		case engine.Asked:
			e.ID = "" // it has its answer, and must not be opened again
			r.Event = e
		}
		r.Run = run.ID
		err = cmp.Or(err, s.writer.Add(r.Record))
		s.state.Apply(r.Record)
	})
	if err := cmp.Or(readErr, err); err != nil {
		return err
	}
	return s.writer.Commit()
}

// editedAmong gives those of the named top-level tasks whose records do not fit an edited
// chain. An eval records nothing and is computed again, so its edits do apply, unless the
// record is one whose fingerprints cannot tell that a later request has changed with it.
func editedAmong(ids []string, old chains.Bundle, edited *chains.Graph, format1 bool) []string {
	changed := map[string]bool{}
	for _, task := range edited.EditedSince(old) {
		changed[task.ID] = task.Handler != chains.Eval || format1
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !changed[id] })
}
