package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/host"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
)

// A Result says how a run ended. The error beside it is nil only if the outcome is [engine.Done].
type Result struct {
	// Run is the run's id. It is empty if nothing was started, as with an invalid chain.
	Run     string
	Outcome engine.Outcome
	Output  any
	// Text is the output for a person to read.
	Text string
	Stop llm.Stop
}

func notStarted(err error) (Result, error) { return Result{Outcome: engine.Failed}, err }

// A plan is what a run stores so that it can be resumed as it was started.
type plan struct {
	Chain   chains.Source `json:"chain"`
	Options Options       `json:"options"`
}

// Prompt runs one turn: the chain gets the conversation so far and the prompt.
func (s *Session) Prompt(ctx context.Context, prompt engine.Prompt) (Result, error) {
	if len(prompt) == 0 {
		return notStarted(errors.New("the prompt is empty"))
	}
	return s.start(ctx, engine.RunStarted{Prompt: withLinkedFiles(prompt)})
}

// Run runs the chain on an input: a string, an [*engine.History], or anything that [chains.DecodeJSON] gives.
func (s *Session) Run(ctx context.Context, input any) (Result, error) {
	return s.start(ctx, engine.RunStarted{Input: &engine.Value{Data: input}})
}

func (s *Session) start(ctx context.Context, started engine.RunStarted) (Result, error) {
	return s.exclusively(ctx, func(ctx context.Context) (Result, error) {
		setup, err := s.home.setUp(s.opts, nil)
		if err != nil {
			return notStarted(err)
		}
		if err := s.ready(); err != nil {
			return notStarted(err)
		}
		started.Chain = chainName(setup.graph)
		run := journal.Run{ID: journal.NewID(), Chain: started.Chain, Started: time.Now().UnixMicro()}
		if run.Plan, err = s.writer.Blob(plan{setup.graph.Source, s.opts}); err != nil {
			return notStarted(err)
		}
		s.writer.CreateRun(run, s.touch(run.Started, started))
		return s.pass(ctx, pass{setup: setup, run: run, started: started}, started)
	})
}

func chainName(graph *chains.Graph) string {
	if graph.ID != "" {
		return graph.ID
	}
	return graph.Source.Name
}

// touch notes that a run starts, and returns the session's title.
func (s *Session) touch(now int64, started engine.RunStarted) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.row.Updated = now; s.row.Title == "" {
		s.row.Title = titleOf(started)
	}
	return s.row.Title
}

func titleOf(started engine.RunStarted) string {
	const maxRunes = 72
	var words []string
	for _, part := range started.Prompt {
		words = append(words, strings.Fields(fmt.Sprintf("%.500s", part.Text))...)
	}
	title := []rune(strings.Join(words, " "))
	switch {
	case len(title) == 0:
		return started.Chain
	case len(title) > maxRunes:
		return string(title[:maxRunes-1]) + "…"
	}
	return string(title)
}

const maxLinkedBytes = 48 << 10

// withLinkedFiles reads the local files that the person linked to.
func withLinkedFiles(prompt engine.Prompt) engine.Prompt {
	prompt = slices.Clone(prompt)
	for i, part := range prompt {
		if part.File != nil && part.File.Link && part.File.Path() != "" {
			file := *part.File
			file.Text, _ = readText(file.Path(), maxLinkedBytes)
			prompt[i].File = &file
		}
	}
	return prompt
}

// A pass is one go at a run: its first, or a resumption.
type pass struct {
	*setup
	run     journal.Run
	started engine.RunStarted
	past    *host.Past
}

// pass runs the chain between the opening event and a [engine.RunEnded].
func (s *Session) pass(ctx context.Context, p pass, opening engine.Event) (Result, error) {
	log := &host.Log{Run: p.run.ID, Writer: s.writer, Apply: s.state.Apply, Show: func(r journal.Record) {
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
	return Result{p.run.ID, ended.Outcome, output.Value, output.Text, output.Stop}, err
}

// warn shows each warning about the chain and the policy once a session.
func (s *Session) warn(log *host.Log, p pass) (err error) {
	for _, warning := range p.warnings {
		text := fmt.Sprintf("%s: warning: %s", warning.Pos, warning.Message)
		if !s.warned[text] && p.past == nil && err == nil {
			s.warned[text] = true
			err = log.Add(engine.Noticed{Text: text})
		}
	}
	return err
}

func (s *Session) interpret(ctx context.Context, p pass, log *host.Log) (output engine.Output, err error) {
	env := tools.Env{Root: p.opts.Dir, Dir: p.opts.Dir, LastSeen: s.state.LastSeen}
	if s.opts.Workspace != nil {
		env.Workspace = s.opts.Workspace(s.id)
	}
	run := &host.Run{
		Log: log, Past: p.past, Started: time.UnixMicro(p.run.Started), Model: p.router, Auto: p.opts.Auto, Ask: s.opts.Ask,
		Toolbox: &host.Toolbox{Catalog: p.catalog, Policy: p.policy, Env: env},
		Setting: func(ctx context.Context, need chains.Needs) (engine.Setting, error) {
			return p.setting(ctx, need, func(text string) error { return log.Add(engine.Noticed{Text: text}) })
		},
	}
	input := engine.Input{Value: s.state.Input()}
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

func endOf(p pass, output engine.Output, err error) engine.RunEnded {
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
