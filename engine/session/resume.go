package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/internal/host"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/trace"
)

// ErrFinished refuses to resume a run that is done.
var ErrFinished = errors.New("it has finished, so there is nothing to resume")

// OpenRun opens the session of a run, for [Session.Resume]. Of the options,
// only Budget, Purse and those that connect a frontend count, and Vars for its secret variables: the run keeps its own.
func (h *Home) OpenRun(ctx context.Context, id string, opts Options) (*Session, error) {
	store, err := h.store()
	if err != nil {
		return nil, err
	}
	run, err := store.Run(id)
	if err != nil {
		return nil, err
	}
	s, err := h.OpenSession(ctx, run.SessionID, Options{Show: opts.Show, Ask: opts.Ask, Vars: opts.Vars, Budget: opts.Budget, Purse: opts.Purse})
	if err == nil {
		s.resumes = id
	}
	return s, err
}

// CheckResumable says why a run's settings or policy would not load. Asking
// first keeps a question's one answer from being spent on such a run.
func (h *Home) CheckResumable(id string) error {
	run, err := h.findRun(id)
	if err != nil {
		return err
	}
	opts := run.launch.Options
	if archive.RunInfoOf(run.store, run.row, opts.Dir, false).Status == trace.Running { // its process has both loaded
		return nil
	}
	if _, err := h.config.Load(); err != nil {
		return err
	}
	return h.CheckPolicy(opts)
}

// Resume goes on with the session's latest run, with the chain and options
// that it started with. Nothing that had finished is done again, except the
// failure that ended a failed run.
func (s *Session) Resume(ctx context.Context) (Result, error) {
	return s.exclusively(ctx, func(ctx context.Context) (Result, error) {
		if err := s.ready(); err != nil {
			return notStarted(err)
		}
		switch last := s.state.LastRun(); {
		case last == "":
			return notStarted(errors.New("the session has no run to resume"))
		case s.resumes != "" && s.resumes != last:
			return notStarted(fmt.Errorf("run %s cannot be resumed: its conversation has gone on since", s.resumes))
		default:
			return s.resume(ctx, last)
		}
	})
}

func (s *Session) resume(ctx context.Context, id string) (Result, error) {
	run, err := s.home.recall(id, nil)
	if err != nil {
		return notStarted(err)
	}
	if run.row.SessionID != s.id {
		return notStarted(fmt.Errorf("run %s belongs to the session that this one was forked from", id))
	}
	if run.ended.Outcome == engine.Done {
		return notStarted(fmt.Errorf("run %s: %w", id, ErrFinished))
	}
	if run.past.Started().Script {
		return notStarted(fmt.Errorf("run %s: %w", id, errScriptNotResumed))
	}
	if err := toolkit.CheckFolder(run.launch.Options.Dir); err != nil {
		return notStarted(fmt.Errorf("run %s cannot go on: %w", id, err))
	}
	if s.row.Conversation { // a folder that has been taken away is closed to a waiting turn too
		run.launch.Options.Folders = s.folders()
	}
	setup, err := s.setUp(run.launch.Options, &run.launch.Bundle)
	if err != nil {
		return notStarted(err)
	}
	vars, err := run.launch.Options.readVars(setup.Graph)
	if err != nil {
		return notStarted(err)
	}
	resumed := engine.RunResumed{Paid: run.row.Usage(), Retry: run.ended.At}
	run.past.Resume(resumed)
	keyring, err := s.resumedKeyring(setup, run.launch.Options)
	if err != nil {
		return notStarted(err)
	}
	vault := setup.Vault(vars, s.earlier())
	vault.Keep(keyring)
	vault.ChainHasSecrets = run.past.Withholds()
	// The writer stores a batch that it does not find, so it must get the input before the secrets are back in it.
	if err := s.writer.UseInput(run.past.Started().Input); err != nil {
		return notStarted(err)
	}
	if err := run.past.Restore(redact.Only(vault.Leaving.Secrets()...)); err != nil {
		return notStarted(fmt.Errorf("run %s cannot go on: %w. The run has read it, and does not store it. Set it as it was and resume, or start a new run", id, err))
	}
	if err := run.past.Err(); err != nil {
		return notStarted(err)
	}
	others, err := s.home.othersInLine(run)
	if err != nil {
		return notStarted(err)
	}
	stock, err := s.home.stockFor(run, others, setup, redact.Only(vault.Leaving.Secrets()...))
	if err != nil {
		return notStarted(err)
	}
	if err := s.rebudget(ctx, &run, setup, vars); err != nil {
		return notStarted(err)
	}
	return s.drive(ctx, pass{
		setup: setup, opts: run.launch.Options, vars: vars, run: run.row, clock: run.clock(), started: run.past.Started(), features: run.launch.Features,
		past: run.past, vault: vault, reuse: &host.Reuse{Stock: stock, AfterBudget: run.ended.Budget.Name != ""}, lineage: run.launch.Lineage, others: others,
	}, resumed)
}
