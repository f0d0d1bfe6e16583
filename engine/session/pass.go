package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/host"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
)

// A pass is one go at a run: its first, or a resumption.
type pass struct {
	*setup
	run     journal.Run
	clock   time.Time // what macros give
	started engine.RunStarted
	past    *host.Past

	// asked counts the questions that the pass left open.
	asked int
}

// drive makes a pass, and another if a question was answered elsewhere while the first went on.
func (s *Session) drive(ctx context.Context, p pass, opening engine.Event) (Result, error) {
	result, err := s.pass(ctx, &p, opening)
	if result.Outcome != engine.Waiting {
		return result, err
	}
	waiting, listErr := s.home.openApprovals(s.id)
	switch {
	case listErr != nil:
		return Result{Run: result.Run, Outcome: engine.Failed}, listErr
	case len(waiting) < p.asked:
		return s.resume(ctx, result.Run)
	}
	result.Waiting = waiting
	return result, err
}

// pass runs the chain between the opening event and a [engine.RunEnded].
func (s *Session) pass(ctx context.Context, p *pass, opening engine.Event) (Result, error) {
	open := map[engine.Address]bool{}
	log := &host.Log{Run: p.run.ID, Writer: s.writer, Apply: s.state.Apply, Show: func(r journal.Record) {
		switch e := r.Event.(type) {
		case engine.Asked:
			open[e.At] = true
		case engine.Answered:
			delete(open, e.At)
		}
		if s.opts.Show != nil {
			s.opts.Show(recordOf(r))
		}
	}}
	var output engine.Output
	err := host.Guard(func() (err error) {
		if err := errors.Join(log.Add(opening), s.warn(log, p)); err != nil {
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
	p.asked = len(open)
	return Result{Run: p.run.ID, Outcome: ended.Outcome, Output: output.Value, Text: output.Text, Stop: output.Stop}, err
}

// warn says once a session what is amiss with the chain, the policy and the project.
func (s *Session) warn(log *host.Log, p *pass) (err error) {
	if p.past != nil {
		return nil
	}
	var texts []string
	for _, warning := range p.warnings {
		texts = append(texts, fmt.Sprintf("%s: warning: %s", warning.Pos, warning.Message))
	}
	if s.state.IsFirstRun() {
		if notice := s.home.config.SkippedNotice(p.opts.Dir); notice != "" {
			texts = append(texts, notice)
		}
	}
	for _, text := range texts {
		if !s.warned[text] && err == nil {
			s.warned[text] = true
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
	env := tools.Env{Root: p.opts.Dir, Dir: p.opts.Dir, LastSeen: s.state.LastSeen}
	if s.opts.Workspace != nil {
		env.Workspace = s.opts.Workspace(s.id)
	}
	toolbox := &liveToolbox{guard: p.guard, base: host.Toolbox{Catalog: p.catalog, Env: env}}
	run := &host.Run{
		Journal: store, Log: log, Past: p.past, Started: p.clock,
		Model: p.router, Toolbox: toolbox.get, Remember: toolbox.remember, Auto: p.opts.Auto, Ask: s.opts.Ask,
		Setting: func(ctx context.Context, need chains.Needs) (engine.Setting, error) {
			return p.setting(ctx, need, func(text string) error { return log.Add(engine.Noticed{Text: text}) })
		},
	}
	input := engine.Input{Value: s.state.Input(), Vars: p.vars}
	if p.started.Input != nil {
		input.Value = p.started.Input.Data
	}
	whole := func(h engine.Host) (err error) {
		output, err = engine.Run(h, p.graph, input)
		return err
	}
	if p.opts.Timeout > 0 {
		err = run.Host(ctx).Within("", p.opts.Timeout, whole)
	} else {
		err = whole(run.Host(ctx))
	}
	return output, err
}

// A liveToolbox reads the saved rules at the first tool call, and again after one is added.
type liveToolbox struct {
	guard guard
	base  host.Toolbox

	mu      sync.Mutex
	current *host.Toolbox
}

func (t *liveToolbox) get() (_ *host.Toolbox, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.current == nil {
		toolbox := t.base
		if toolbox.Policy, err = t.guard.load(); err != nil {
			return nil, err
		}
		t.current = &toolbox
	}
	return t.current, nil
}

func (t *liveToolbox) remember(rules []policies.Rule, approved bool) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.current = nil
	return t.guard.save(rules, approved)
}

func endOf(p *pass, output engine.Output, err error) engine.RunEnded {
	ended := engine.RunEnded{Outcome: engine.OutcomeOf(err)}
	if ended.Outcome == engine.Failed {
		ended.Error = err.Error()
		if failure, ok := errors.AsType[*engine.Failure](err); ok {
			ended.At = failure.At
		}
	}
	if err != nil {
		return ended
	}
	isTurn := p.started.Prompt != nil
	ended.Shown = output.Shown
	switch output.Value.(type) {
	case *engine.History:
		if !isTurn || !output.Shown {
			ended.Text = output.Text
		}
		return ended
	case string, nil:
		ended.Text = output.Text
	default:
		if ended.JSON = json.RawMessage(output.Text); !json.Valid(ended.JSON) {
			ended.Text, ended.JSON = output.Text, nil
		}
	}
	ended.Keep = isTurn
	return ended
}
