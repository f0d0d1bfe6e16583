package doctor

import (
	"context"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/modellist"
	"github.com/catena/catena/engine/internal/providers"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/session"
)

// A Model is one that a backend offers. Window is the context that requests will get, in tokens.
type Model struct {
	Provider string `json:"provider"`
	Name     string `json:"name"`
	Window   int    `json:"window"`
	Tools    bool   `json:"tools"`
	Thinking bool   `json:"thinking"`
	Vision   bool   `json:"vision"`
}

// BackendTypes lists the types that a backend may have.
func BackendTypes() []string { return providers.Types() }

// Models asks every backend, and each provider of [FoundKeys], for its models.
// With an error, the list holds those of the others.
func Models(ctx context.Context, home *session.Home, opts session.Options) ([]Model, error) {
	found, _, err := modellist.In(home.Config()).Refresh(ctx, home.Resources(), opts.Effects())
	models := make([]Model, len(found))
	for i, m := range found {
		models[i] = Model{m.Provider, m.Name, m.Window, m.Tools, m.Thinking, m.Vision}
	}
	return models, err
}

// KnownModels returns the models that were last listed, as "provider/model". It asks no server.
func KnownModels(home *session.Home) []string {
	names, _ := modellist.In(home.Config()).Known()
	return names
}

// PullModel has Ollama download a model, and returns it as "provider/model".
// Progress counts the bytes of the part that status names; total is 0 for a step with no bytes.
func PullModel(ctx context.Context, home *session.Home, opts session.Options, name string, progress func(status string, done, total int64)) (string, error) {
	settings, err := home.Config().LoadFor(opts.Dir)
	if err != nil {
		return "", err
	}
	if name, err = home.Resources().Router(settings, opts.Effects()).Pull(ctx, name, progress); err == nil {
		_, _ = Models(ctx, home, opts) // brings the known models up to date
	}
	return name, err
}

// TryModel asks the options' model for a few tokens, and stores nothing. It returns the model as "provider/model".
func TryModel(ctx context.Context, home *session.Home, opts session.Options) (string, error) {
	settings, err := home.Config().LoadFor(opts.Dir)
	if err != nil {
		return "", err
	}
	reply, err := home.Resources().Router(settings, opts.Effects()).Generate(ctx, trialRequest(), nil)
	return reply.Model, err
}

func trialRequest() llm.Request {
	message := engine.Prompt{{Text: "Reply with the word OK."}}.Message()
	return llm.Request{Messages: []*llm.Message{message}, MaxTokens: 32, Think: "off"}
}
