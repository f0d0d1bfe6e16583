package session

import (
	"context"

	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/providers"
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
func (h *Home) Models(ctx context.Context, opts Options) ([]Model, error) {
	models, _, err := h.findModels(ctx, opts)
	return models, err
}

func (h *Home) findModels(ctx context.Context, opts Options) (_ []Model, changed bool, _ error) {
	settings, err := h.config.LoadFor(opts.Dir)
	if err != nil {
		return nil, false, err
	}
	opts.Dir = effects.Canonical(opts.Dir)
	found, err := h.resources.Router(settings, opts.effects()).Models(ctx)
	models := make([]Model, len(found))
	for i, m := range found {
		models[i] = Model{m.Provider, m.Name, m.Window, m.Tools, m.Thinking, m.Vision}
	}
	return models, ctx.Err() == nil && h.rememberModels(models, err != nil), err
}

// A FoundKey is a hosted provider whose usual key variable is set.
type FoundKey struct {
	Provider string `json:"provider"`
	Variable string `json:"variable"`
}

// FoundKeys lists the providers that the environment has a key for. None is used unless it is named.
func FoundKeys() (found []FoundKey) {
	for _, key := range providers.FoundKeys() {
		found = append(found, FoundKey(key))
	}
	return found
}
