package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/attach"
	"github.com/catena/catena/engine/internal/conversation"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/internal/slash"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
)

// A Result says how a run ended. The error beside it is nil only if the outcome is [engine.Done].
type Result struct {
	// Run is the run's id. It is empty if nothing was started, as with an invalid chain or /help.
	Run     string
	Outcome engine.Outcome
	Output  any
	// Text is the output for a person to read.
	Text string
	Stop llm.Stop
	// Failures are those that the run's maps have collected. With any, the output is incomplete.
	Failures engine.Shortfalls
	// Waiting holds the open questions of a run that waits.
	Waiting []Approval
	// Paid is the run's tokens and cost, over all its passes.
	Paid llm.Usage
	// Usage is the conversation's size afterwards.
	Usage Usage
	// Reuse is set if the run was resumed.
	Reuse *Reuse

	planChoice string
	redactor   *redact.Redactor
}

// Redacted returns the result without its secrets, for a model or a log. The
// result itself is the chain's own data, and has what the chain put in it.
func (r Result) Redacted() Result {
	r.Output, r.Text = redact.Value(r.redactor, r.Output), r.redactor.JSON(r.Text)
	return r
}

// Secrets hides the home's secrets and the run's own, such as its secret variables.
func (r Result) Secrets() *redact.Redactor { return r.redactor }

// MarkIn finds a mark that stands for one of the run's secrets in a text that the run gave.
func (r Result) MarkIn(text string) (mark string, found bool) { return r.redactor.FindOwnMark(text) }

func notStarted(err error) (Result, error) { return Result{Outcome: engine.Failed}, err }

// Prompt takes what the person sent. Mostly that is one turn, in which the
// chain gets the conversation so far and the prompt. It may also be a slash
// command, or the answer to a question that the last turn waits on.
func (s *Session) Prompt(ctx context.Context, prompt engine.Prompt) (Result, error) {
	if len(prompt) == 0 {
		return notStarted(errors.New("the prompt is empty"))
	}
	return s.exclusively(ctx, func(ctx context.Context) (Result, error) {
		if err := s.ready(); err != nil {
			return notStarted(err)
		}
		command, text := slash.Read(prompt)
		if text == nil {
			return s.runCommand(ctx, command)
		}
		switch answered, err := s.answerWith(text); {
		case err != nil:
			return notStarted(err)
		case answered:
			return s.resume(ctx, s.state.LastRun())
		}
		return s.start(ctx, s.current(), nil, engine.RunStarted{Prompt: text})
	})
}

// answerWith gives a prompt to the question that the last turn waits on, if there is one.
func (s *Session) answerWith(prompt engine.Prompt) (answered bool, _ error) {
	open, err := s.openInquiry()
	if open == nil {
		return false, err
	}
	question := open.Question
	answer, err := question.Read(attach.Read(prompt).Message().Content)
	if err != nil && question.Plan != "" {
		return false, nil // anything else is further discussion
	}
	if err != nil {
		return false, fmt.Errorf("%w\nThe question is still open: answer it, or drop it with /clear", err)
	}
	_, err = s.home.Answer(open.ID, answer)
	return err == nil, err
}

// openInquiry returns the question that the next prompt would answer, or nil.
func (s *Session) openInquiry() (*Approval, error) {
	if !s.state.Waiting() {
		return nil, nil
	}
	open, err := s.home.openApprovals(s.id)
	if err != nil || len(open) == 0 || open[0].Question.Kind != engine.Inquiry {
		return nil, err
	}
	return &open[0], nil
}

// Run runs the chain on an input: a string, an [*engine.History], or anything that [chains.DecodeJSON] gives.
func (s *Session) Run(ctx context.Context, input any) (Result, error) {
	if err := new(chains.Scope).CheckValue(input); err != nil {
		return notStarted(fmt.Errorf("the input: %w", err))
	}
	return s.exclusively(ctx, func(ctx context.Context) (Result, error) {
		return s.start(ctx, s.current(), nil, engine.RunStarted{Input: &engine.Value{Data: input}})
	})
}

// A preparedRun has all that a run needs of the files, the options and the variables.
type preparedRun struct {
	setup   *effects.Setup
	opts    Options
	vars    map[string]any
	keyring *effects.Keyring
}

// prepareRun lays vars over the session's, and finds what would keep a run from starting. It stores nothing.
func (s *Session) prepareRun(ctx context.Context, opts Options, vars map[string]string) (run preparedRun, err error) {
	if run.setup, err = s.setUp(opts, nil); err != nil {
		return run, err
	}
	opts.Vars = s.varsFor(run.setup.Graph, opts)
	maps.Copy(opts.Vars, vars)
	if run.keyring, err = opts.keyring(run.setup); err != nil {
		return run, err
	}
	run.opts = opts.withoutSecrets(run.setup.Graph)
	if run.vars, err = run.opts.readVars(run.setup.Graph); err != nil {
		return run, err
	}
	return run, s.checkPrices(ctx, run.setup, s.opts.Budget, run.vars)
}

// start begins a run, with vars laid over the session's.
func (s *Session) start(ctx context.Context, opts Options, vars map[string]string, started engine.RunStarted) (Result, error) {
	prepared, err := s.prepareRun(ctx, opts, vars)
	if err != nil {
		return notStarted(err)
	}
	setup, opts, bound := prepared.setup, prepared.opts, prepared.vars
	if err := s.ready(); err != nil {
		return notStarted(err)
	}
	run := journal.Run{ID: journal.NewID(), Chain: setup.Graph.Name(), Started: time.Now().UnixMicro()}
	started.Chain, started.Prompt, started.Command = run.Chain, attach.Read(started.Prompt), s.lua.command.id
	vault := setup.Vault(bound, s.earlier())
	vault.Keep(prepared.keyring)
	started = vault.Enter(started)
	title := s.touch(run.Started, redact.Value(vault.Leaving, engine.RunStarted{Chain: started.Chain, Typed: started.Typed, Prompt: started.Prompt}))
	if err := s.addNotes(&started, opts); err != nil {
		return notStarted(err)
	}
	stored := launch{Bundle: setup.Graph.Bundle(), Options: opts, Features: s.features(setup, started), Zone: zoneOf(time.UnixMicro(run.Started))}
	stored.Features.Instructions, stored.Features.Limit = s.instructions(opts.Folders), s.opts.Budget
	stored.Features.Workflows = opts.Workflow && !started.Aside
	if run.Launch, err = s.writer.Blob(stored); err != nil {
		return notStarted(err)
	}
	s.writer.CreateRun(run, title)
	if opts.Chain == s.current().Chain {
		s.lastChain = &stored.Bundle
	}
	p := pass{setup: setup, opts: opts, vars: bound, run: run, clock: stored.Zone.at(run.Started), started: started, features: stored.Features, vault: vault}
	return s.drive(ctx, p, started)
}

// addNotes adds to a turn's prompt what the model must know of the session.
func (s *Session) addNotes(started *engine.RunStarted, opts Options) error {
	if started.Prompt == nil || started.Aside || started.Arguments {
		return nil
	}
	note, err := s.modeNote(opts)
	if note != "" {
		started.Prompt = append(started.Prompt, engine.Part{Note: note})
	}
	return err
}

func (s *Session) features(setup *effects.Setup, started engine.RunStarted) engine.Features {
	if started.Aside {
		return engine.Features{Budget: setup.Budget()}
	}
	// A refused first prompt, an aside and /clear all leave the start still to come.
	fresh := s.state.Runs() == 0 || started.Prompt != nil && len(s.state.History().Messages) == 0
	return engine.Features{
		Conversation: started.Prompt != nil, FirstTurn: fresh,
		Questions: s.opts.Questions, Compaction: true, PlacesErrors: true, Hooks: setup.Hooks(), Budget: setup.Budget(),
	}
}

// note stores and shows events that belong to no run.
func (s *Session) note(events ...engine.Event) error {
	vault := effects.NewVault(s.secrets(), nil, s.earlier())
	log := s.log(journal.NewID(), vault, nil)
	for _, e := range events {
		if err := log.Add(redact.Value(vault.Entering, e)); err != nil {
			return err
		}
	}
	err := log.Flush()
	if err != nil {
		s.state = nil // it is ahead of the journal
	}
	return err
}

// touch notes that a run starts, and returns the session's title.
func (s *Session) touch(now int64, started engine.RunStarted) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.row.Updated = now; s.row.Title == "" {
		s.row.Title = conversation.Title(started)
	}
	return s.row.Title
}
