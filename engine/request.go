package engine

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

// prepareRequest expands the task's model settings, once for all its attempts.
func (s *step) prepareRequest() (err error) {
	if !s.task.AsksModel() {
		return nil
	}
	render := func(t *chains.Template) (text string) {
		if err == nil {
			text, err = t.Render(&s.scope)
		}
		return strings.TrimSpace(text)
	}
	config := &s.task.Model
	s.request = llm.Request{
		Models:      candidates(render(config.Model), config.Models),
		Providers:   candidates(render(config.Provider), config.Providers),
		System:      render(s.task.Instruction),
		Temperature: config.Temperature,
		TokenLimit:  s.graph.TokenLimit,
		Shift:       config.Shift,
		Retry:       config.Retry,
		NeedsImages: !s.features.Conversation,
		NeedsTools:  config.NeedsTools,
	}
	if author := s.writtenBy; author != nil {
		s.request.Providers, s.request.Models = author.providers, author.models
	}
	s.offer.providers, s.offer.models = s.request.Providers, s.request.Models
	think, maxTokens := render(config.Think), render(config.MaxTokens)
	if err != nil {
		return err
	}
	level, ok := chains.ParseThink(think)
	if !ok {
		return fmt.Errorf("think is %q: use auto, off, minimal, low, medium, high or xhigh", think)
	}
	s.request.Think = llm.Think(level)
	if maxTokens != "" {
		if s.request.MaxTokens, err = strconv.Atoi(maxTokens); err != nil || s.request.MaxTokens < 0 {
			return fmt.Errorf("max_tokens is %q: use a whole number", maxTokens)
		}
	}
	return nil
}

func candidates(first string, rest []string) []string {
	if first == "" {
		return rest
	}
	return slices.Concat([]string{first}, rest)
}

func (s *step) generate(at Address, req Generation) (llm.Reply, error) {
	req.Earlier = max(slices.Index(req.Messages, s.turnPrompt), 0)
	req.Spent, req.StopsMap = s.meter.refuseRequest(at), s.stopsMapWithoutAccess()
	req.NeedsPrice = s.meter.needsPrice()
	reply, err := s.host.Generate(at, req)
	s.meter.add(spendingOf(reply.Paid()))
	if errors.Is(err, llm.ErrUnpriced) {
		return reply, fatal(at, err)
	}
	if err != nil {
		return reply, failedAt(at, err)
	}
	s.stop, s.repliedAt = reply.Stop, at
	// A label or a number has no room for anything that the model has read.
	s.urls.modelSpoke = s.urls.modelSpoke || s.task.Handler != chains.Route && s.task.Handler != chains.PromptToInt
	if req.Show == chains.ShowAnswer && strings.TrimSpace(reply.Message.Content) != "" {
		s.shown = reply.Message.Content
	}
	return reply, nil
}

// ModelChoice gives the candidates that a task names, as far as a scope tells before the task runs.
func ModelChoice(task *chains.Task, scope *chains.Scope) (providers, models []string, known bool) {
	provider, providerErr := task.Model.Provider.Render(scope)
	model, modelErr := task.Model.Model.Render(scope)
	providers, models = candidates(strings.TrimSpace(provider), task.Model.Providers), candidates(strings.TrimSpace(model), task.Model.Models)
	return providers, models, providerErr == nil && modelErr == nil
}
