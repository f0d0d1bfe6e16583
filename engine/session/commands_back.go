package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/internal/slash"
	"github.com/catena/catena/engine/internal/undo"
	"github.com/catena/catena/engine/tools"
)

// This file holds the commands that go back: /undo, /rewind, /retry, and /diff, which shows what they would change.

func (s *Session) undoer() (undo.Undoer, error) {
	store, err := s.home.store()
	if err != nil {
		return undo.Undoer{}, err
	}
	undoer := undo.Undoer{Journal: store, Env: tools.Env{Root: s.opts.Dir, Folders: s.folders()}, Unseal: s.home.resources.Unseal}
	if s.opts.Workspace != nil {
		undoer.Env.Workspace = s.opts.Workspace(s.id)
	}
	setup, vault, broken := s.setUpNow()
	if broken == nil {
		undoer.Withholds = setup.Withholds
	} else { // going back must still work
		vault = effects.NewVault(s.secrets(), nil, s.earlier())
		undoer.Withholds = func(string) error { return errSecretsUnknown }
	}
	undoer.Ledger, err = undo.ReadLedger(store, s.id, s.opts.Dir, vault.Leaving)
	return undoer, err
}

var errSecretsUnknown = errors.New("what is secret is not known until a turn can start; send a prompt to see why none can")

func undoTurn(ctx context.Context, s *Session, _ string) (string, error) {
	if s.state.Waiting() {
		return "", fmt.Errorf("%w: the last turn is waiting for an answer; give it and then /undo, or take the whole turn back with /rewind 1", ErrBadCommand)
	}
	undoer, err := s.undoer()
	if err != nil {
		return "", err
	}
	text, events := undoer.LastTurn(ctx)
	if len(events) == 0 {
		return text, nil
	}
	return text, s.note(events...)
}

func showDiff(ctx context.Context, s *Session, _ string) (string, error) {
	undoer, err := s.undoer()
	if err != nil {
		return "", err
	}
	return undoer.Diff(ctx)
}

func rewindTurns(ctx context.Context, s *Session, c slash.Line) (Result, error) {
	if err := checkPlain(c, true); err != nil {
		return notStarted(err)
	}
	undoer, err := s.undoer()
	if err != nil {
		return notStarted(err)
	}
	if c.Args == "" || len(undoer.Turns) == 0 {
		return s.reply(c, undoer.List(), nil)
	}
	n, err := strconv.Atoi(c.Args)
	if err != nil || n < 1 || n > len(undoer.Turns) {
		return notStarted(fmt.Errorf("%w: /rewind takes a number of turns from 1 to %d, not %.40q; /rewind alone lists them", ErrBadCommand, len(undoer.Turns), c.Args))
	}
	return s.rewind(ctx, c, undoer, n)
}

// rewind takes back the last n turns, and tells the person.
func (s *Session) rewind(ctx context.Context, c slash.Line, undoer undo.Undoer, n int) (Result, error) {
	if slices.ContainsFunc(undoer.Turns[len(undoer.Turns)-n:], implementsPlan) { // so that the plan can be offered again
		if err := s.choose(map[string]string{approvedPlanKey: ""}); err != nil {
			return notStarted(err)
		}
	}
	text, events := undoer.Rewind(ctx, n)
	err := s.note(slices.Concat([]engine.Event{engine.Commanded{Text: c.String()}}, events, []engine.Event{engine.Printed{Text: text}})...)
	if s.state = nil; err == nil {
		err = s.ready()
	}
	if err != nil {
		return notStarted(err)
	}
	return Result{Outcome: engine.Done, Text: text}, nil
}

func implementsPlan(turn *undo.Turn) bool {
	return turn.Typed == ImplementPlan || turn.Typed == ImplementFresh
}

// retryTurn takes back the last turn and sends its prompt again, under the session's present choices.
func retryTurn(ctx context.Context, s *Session, c slash.Line) (Result, error) {
	if err := checkPlain(c, false); err != nil {
		return notStarted(err)
	}
	undoer, err := s.undoer()
	if err != nil {
		return notStarted(err)
	}
	if len(undoer.Turns) == 0 {
		return s.reply(c, "There is no turn to do again.", nil)
	}
	last := undoer.Turns[len(undoer.Turns)-1]
	if last.Cleared {
		return s.reply(c, "There has been no turn since `/clear`. `/rewind` goes back past it.", nil)
	}
	started, err := s.asSent(undoer.Journal, last)
	if err != nil {
		return notStarted(err)
	}
	again, err := s.repetition(ctx, started)
	if err != nil { // the turn must stay, or the next /retry would take back the one before it
		return notStarted(err)
	}
	if result, err := s.rewind(ctx, c, undoer, 1); err != nil {
		return result, err
	}
	return again()
}

// repetition gives what does a turn again, or why that could not start.
func (s *Session) repetition(ctx context.Context, started engine.RunStarted) (again func() (Result, error), err error) {
	opts, vars := s.current(), map[string]string(nil)
	command, _ := slash.Read(engine.Prompt{{Text: started.Typed}})
	again = func() (Result, error) { return s.start(ctx, opts, vars, started) }
	switch {
	case started.Script:
		if strings.HasSuffix(started.Typed, continuedMark) || !slices.ContainsFunc(s.Commands(), named(command.Name)) {
			return nil, fmt.Errorf("%w: the last turn is the work of the Lua command /%s, which cannot be run as it was", ErrBadCommand, command.Name)
		}
		command.Attached = started.Prompt
		again = func() (Result, error) { return s.runCommand(ctx, command) }
	case started.Arguments:
		if opts, vars, _, err = s.readChainCommand(command); err != nil {
			return nil, err
		}
	}
	_, err = s.prepareRun(ctx, opts, vars)
	return again, err
}

// asSent gives the start of a turn, with its attachments as they were read, and with what the person added during it.
// That of a Lua command has only those two for a prompt, since its handler will write the rest again.
func (s *Session) asSent(store *journal.Journal, turn *undo.Turn) (engine.RunStarted, error) {
	started := engine.RunStarted{Typed: turn.Typed, Script: true}
	take := func(r journal.Record) {
		switch e := r.Event.(type) {
		case engine.RunStarted:
			if turn.OfLua {
				started.Prompt = append(started.Prompt, slices.DeleteFunc(e.Prompt, func(p engine.Part) bool { return p.File == nil && p.Image == nil })...)
			} else {
				started = e
				started.Prompt = slices.DeleteFunc(e.Prompt, isModeNote)
			}
		case engine.Steered:
			if !e.Refused {
				started.Prompt = append(started.Prompt, e.Prompt...)
			}
		}
	}
	wanted := func(eventType string) bool {
		return eventType == engine.RunStarted{}.Type() || eventType == engine.Steered{}.Type()
	}
	for _, run := range turn.Runs {
		if err := store.Read(journal.Selection{Session: s.id, Run: run, Wanted: wanted}, take); err != nil {
			return started, err
		}
	}
	for _, part := range started.Prompt {
		if part.File != nil {
			part.File.AsRead = true
		}
	}
	return started, nil
}
