package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/host"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
)

// A pass is one go at a run: its first, or a resumption.
type pass struct {
	setup    *effects.Setup
	opts     Options
	vars     map[string]any
	run      journal.Run
	clock    time.Time // what macros give
	started  engine.RunStarted
	features engine.Features
	past     *host.Past
	vault    *effects.Vault
	purses   []*engine.Purse // the first is the run's own
	// reuse is set for a resumption, and lineage if the run draws on others.
	reuse   *host.Reuse
	lineage *lineage
	others  []journal.Run // of its line
	// script, if set, runs in the chain's place.
	script func(*host.Run, engine.Host) error

	// asked counts the questions that the pass left open.
	asked      int
	planChoice string
}

// drive makes a pass, and another if a question was answered elsewhere while the first went on.
func (s *Session) drive(ctx context.Context, p pass, opening engine.Event) (Result, error) {
	result, err := s.pass(ctx, &p, opening)
	switch result.Outcome {
	case engine.Waiting:
	case engine.Done:
		return s.implement(ctx, result, p.opts)
	default:
		return result, err
	}
	waiting, listErr := s.home.openApprovals(s.id)
	switch {
	case listErr != nil:
		return Result{Run: result.Run, Outcome: engine.Failed}, listErr
	case len(waiting) < p.asked:
		further, err := s.resume(ctx, result.Run)
		further.Reuse = result.Reuse.then(further.Reuse)
		return further, err
	}
	result.Waiting = waiting
	return result, err
}

// pass runs the chain between the opening event and a [engine.RunEnded].
func (s *Session) pass(ctx context.Context, p *pass, opening engine.Event) (result Result, _ error) {
	defer func() { s.queue.endPass(result.Outcome) }()
	open := map[engine.Address]bool{}
	log := s.log(p.run.ID, p.vault, func(event engine.Event) {
		switch e := event.(type) {
		case engine.Asked:
			open[e.At] = true
		case engine.Answered:
			delete(open, e.At)
		case engine.Steered:
			s.queue.settle()
		}
	})
	log.Watch, p.purses = s.watch(p), s.pursesOf(p)
	var output engine.Output
	err := host.Guard(func() (err error) {
		if err := errors.Join(log.Add(opening), log.Add(journal.Format{Version: journal.FormatVersion}), s.warn(log, p)); err != nil {
			return err
		}
		output, err = s.interpret(ctx, p, log)
		return err
	})
	ended := endOf(p, output, err)
	if logErr := host.Guard(func() error {
		if err := log.Add(ended); err != nil {
			return err
		}
		return log.Flush()
	}); logErr != nil {
		s.state = nil // it is ahead of the journal
		return Result{Run: p.run.ID, Outcome: engine.Failed}, logErr
	}
	resumable := p.run.ID
	if ended.Outcome == engine.Done {
		resumable = ""
	}
	host.SweepWorktrees(s.home.archive.WorktreesDir(s.id), resumable)
	p.asked = len(open)
	return Result{
		Run: p.run.ID, Outcome: ended.Outcome, Paid: p.purses[0].Spent(), Output: output.Value, Text: output.Text,
		Stop: output.Stop, Failures: redact.Value(p.vault.Leaving, output.Failures), planChoice: p.planChoice, redactor: p.vault.Leaving,
		Reuse: p.reused(),
	}, p.vault.Leaving.Error(err)
}

// log connects a run to the journal, the conversation and the frontend. observe may be nil.
func (s *Session) log(run string, vault *effects.Vault, observe func(engine.Event)) *host.Log {
	show := func(r journal.Record) {
		if observe != nil {
			observe(r.Event)
		}
		if s.opts.Show != nil {
			vault.Show(r.Event, func(e engine.Event) { s.opts.Show(Record{Run: r.Run, Time: r.Time, Event: e}) })
		}
	}
	return &host.Log{Run: run, Writer: s.writer, Vault: vault, Told: s.warned, Apply: s.state.Apply, Show: show}
}

// warn says once a session what is amiss with the chain, the policy and the project.
func (s *Session) warn(log *host.Log, p *pass) (err error) {
	if changes := p.setup.Changes; changes != "" && changes != s.toldChanges {
		err = log.Add(engine.Noticed{Text: changes})
	}
	s.toldChanges = p.setup.Changes
	if notice := p.budgetNotice(); notice != "" && err == nil {
		err = log.Add(engine.Noticed{Text: notice})
	}
	if p.past != nil {
		return err
	}
	var texts []string
	for _, warning := range p.setup.Warnings {
		texts = append(texts, fmt.Sprintf("%s: warning: %s", warning.Pos, warning.Message))
	}
	for _, problem := range slices.Concat(p.setup.Broken, s.home.Outranked(s.opts, p.setup.Commands)) {
		texts = append(texts, problem.String())
	}
	texts = append(texts, s.luaNotices(p)...)
	if s.state.Runs() == 1 {
		if notice := s.home.config.SkippedNotice(p.opts.Dir); notice != "" {
			texts = append(texts, notice)
		}
	}
	for _, text := range texts {
		if err == nil {
			err = log.NoticeOnce(text)
		}
	}
	for _, text := range p.started.Prompt.Notices() { // each time, since they are about this turn
		if err == nil {
			err = log.Add(engine.Noticed{Text: text})
		}
	}
	return err
}

func (s *Session) interpret(ctx context.Context, p *pass, log *host.Log) (output engine.Output, err error) {
	store, err := s.home.store()
	if err != nil {
		return output, err
	}
	run := &host.Run{Journal: store, Log: log, Past: p.past, Started: p.clock, Effects: s.effectsOf(p, log), Ask: s.opts.Ask, Purses: p.purses}
	run.Worktrees, run.TimeLimit = s.home.archive.WorktreesDir(s.id), s.lua.command.time
	if p.past == nil { // a replay would count its calls again
		p.features.Calls = s.lua.command.calls
	}
	run.NextMessage = func() engine.Prompt { return s.queue.next(p.vault) }
	input := engine.Input{Value: s.state.Input(), Vars: p.vars, Features: p.features}
	if p.started.Input != nil {
		input.Value = p.started.Input.Data
	}
	whole := func(h engine.Host) (err error) {
		if p.script != nil {
			return p.script(run, h)
		}
		if p.started.Aside && p.started.Prompt == nil {
			return engine.Compact(h, s.state.Input())
		}
		if p.started.Pieces != nil {
			if input.Value, err = s.fill(h, p); err != nil {
				return err
			}
		}
		// A chain that runs as a command is not told to plan, so any plan is another turn's.
		plans := p.features.Conversation && !p.started.Arguments
		if output, err = engine.Run(h, p.setup.Graph, input); err == nil && plans && s.withMode(p.opts).Plan {
			p.planChoice, err = s.offerPlan(h)
		}
		return err
	}
	main := run.Host(ctx)
	if p.reuse != nil {
		main = p.reuse.Around(main)
	}
	if p.opts.Timeout > 0 {
		err = main.Within("", p.opts.Timeout, whole)
	} else {
		err = whole(main)
	}
	return output, err
}

func endOf(p *pass, output engine.Output, err error) engine.RunEnded {
	ended := engine.EndOf(output, err)
	ended.Refused = p.features.Conversation && output.Stop == llm.StopRefusal
	if err != nil || p.started.Prompt == nil {
		return ended
	}
	if _, isHistory := output.Value.(*engine.History); !isHistory {
		ended.Keep = true
	} else if output.Shown {
		ended.Text = ""
	}
	return ended
}
