package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/llm"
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
	// Waiting holds the open questions of a run that waits.
	Waiting []Approval
}

func notStarted(err error) (Result, error) { return Result{Outcome: engine.Failed}, err }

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
		if err := errors.Join(setup.bindVars(), s.ready()); err != nil {
			return notStarted(err)
		}
		started.Chain = chainName(setup.graph)
		run := journal.Run{ID: journal.NewID(), Chain: started.Chain, Started: time.Now().UnixMicro()}
		if run.Plan, err = s.writer.Blob(plan{Chain: setup.graph.Source, Links: setup.graph.Links, Options: s.opts}); err != nil {
			return notStarted(err)
		}
		s.writer.CreateRun(run, s.touch(run.Started, started))
		return s.drive(ctx, pass{setup: setup, run: run, clock: time.UnixMicro(run.Started), started: started}, started)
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
