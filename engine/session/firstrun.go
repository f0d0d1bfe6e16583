package session

import (
	"context"
	"slices"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
)

// KnownModels returns the models that were last listed, as "provider/model". It asks no server.
func (h *Home) KnownModels() []string {
	names, _ := h.knownModels()
	return names
}

// PullModel has Ollama download a model, and returns it as "provider/model".
// Progress counts the bytes of the part that status names; total is 0 for a step with no bytes.
func (h *Home) PullModel(ctx context.Context, opts Options, name string, progress func(status string, done, total int64)) (string, error) {
	settings, err := h.config.LoadFor(opts.Dir)
	if err != nil {
		return "", err
	}
	if name, err = h.resources.Router(settings, opts.effects()).Pull(ctx, name, progress); err == nil {
		_, _ = h.Models(ctx, opts) // brings the known models up to date
	}
	return name, err
}

// TryModel asks the options' model for a few tokens, and stores nothing. It returns the model as "provider/model".
func (h *Home) TryModel(ctx context.Context, opts Options) (string, error) {
	settings, err := h.config.LoadFor(opts.Dir)
	if err != nil {
		return "", err
	}
	reply, err := h.resources.Router(settings, opts.effects()).Generate(ctx, trialRequest(), nil)
	return reply.Model, err
}

func trialRequest() llm.Request {
	message := engine.Prompt{{Text: "Reply with the word OK."}}.Message()
	return llm.Request{Messages: []*llm.Message{message}, MaxTokens: 32, Think: "off"}
}

// NeedsSetup reports whether the options' chain needs a model while nothing at
// all is there to choose from: no setting, backend, key or model in Ollama. In doubt it says no.
func (h *Home) NeedsSetup(ctx context.Context, opts Options) bool {
	settings, err := h.config.LoadFor(opts.Dir)
	if err != nil || len(settings.Backends)+len(FoundKeys()) > 0 {
		return false
	}
	router := h.resources.Router(settings, opts.effects())
	if _, model := router.Configured(); model != "" {
		return false
	}
	graph, _, err := h.LoadChain(opts.Chain, opts.purpose(), opts.Dir)
	if err != nil || !slices.ContainsFunc(graph.ModelTasks(), isEssential) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, firstListWait)
	defer cancel()
	models, _ := router.Models(ctx) // an Ollama that is not there has none
	return len(models) == 0 && ctx.Err() == nil
}
