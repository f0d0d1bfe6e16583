package session

import (
	"context"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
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
	opts.Dir = canonical(opts.Dir)
	found, err := h.router(settings, opts).Models(ctx)
	models := make([]Model, len(found))
	for i, m := range found {
		models[i] = Model{m.Provider, m.Name, m.Window, m.Tools, m.Thinking, m.Vision}
	}
	return models, ctx.Err() == nil && h.rememberModels(models, err != nil), err
}

// router is for listing and checking models. It is bound by no policy, so nothing of the user's may be sent through it.
func (h *Home) router(settings *config.Config, opts Options) *providers.Router {
	return h.models.Router(h.routerOptions(settings, opts))
}

// route gives the setup the router for its requests, which the policy's allowlists bind.
func (s *setup) route() {
	opts, compute := s.home.routerOptions(s.settings, s.opts), s.guard.policy.Compute()
	for _, list := range compute.Models {
		opts.Allowlists = append(opts.Allowlists, providers.Allowlist{Policy: list.Rule.File, Models: list.Names})
	}
	for _, list := range compute.Backends {
		opts.Allowlists = append(opts.Allowlists, providers.Allowlist{Policy: list.Rule.File, Backends: list.Names})
	}
	s.router = s.home.models.Router(opts)
}

// budget is what the policy lets one run spend.
func (s *setup) budget() engine.Spending {
	compute := s.guard.policy.Compute()
	return engine.Spending{Tokens: int64(compute.MaxTokens), Calls: int64(compute.MaxToolCalls)}
}

func (h *Home) routerOptions(settings *config.Config, opts Options) providers.Options {
	backends := make([]providers.Backend, len(settings.Backends))
	for i, b := range settings.Backends {
		backends[i] = providers.Backend{Name: b.Name, Type: b.Type, URL: b.URL, KeyVariable: b.APIKeyEnv, APIKey: func() (string, error) { return h.config.APIKey(b) }}
	}
	return providers.Options{
		Backends:          backends,
		DefaultProvider:   settings.Get(config.DefaultProvider, opts.Dir),
		DefaultModel:      settings.Get(config.DefaultModel, opts.Dir),
		Provider:          opts.Provider,
		Model:             opts.Model,
		OverrideTasks:     opts.Purpose == config.ForRun,
		Context:           opts.Context,
		Fast:              opts.Fast,
		Contexts:          settings.Contexts,
		FirstTokenTimeout: settings.Duration(config.FirstTokenTimeout),
		IdleTimeout:       settings.Duration(config.IdleTimeout),
	}
}
