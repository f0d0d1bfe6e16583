package effects

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/providers"
	"github.com/catena/catena/engine/llm"
)

// Router is for listing and checking models. It is bound by no policy, so nothing of the user's may be sent through it.
func (r *Resources) Router(settings *config.Config, opts Options) *providers.Router {
	return r.models.Router(r.routerOptions(settings, opts))
}

// route gives the setup the router for its requests, which the policy's allowlists bind.
func (s *Setup) route() {
	opts, compute := s.resources.routerOptions(s.Settings, s.opts), s.guard.policy.Compute()
	for _, list := range compute.Models {
		opts.Allowlists = append(opts.Allowlists, providers.Allowlist{Policy: list.Rule.File, Models: list.Names})
	}
	for _, list := range compute.Backends {
		opts.Allowlists = append(opts.Allowlists, providers.Allowlist{Policy: list.Rule.File, Backends: list.Names})
	}
	s.Router = s.resources.models.Router(opts)
}

// choosing gives the setup with another model or window. Empty values change nothing.
func (s *Setup) choosing(provider, model string, window int) *Setup {
	if provider == "" && model == "" && window == 0 {
		return s
	}
	chosen := *s
	if provider != "" || model != "" {
		chosen.opts.Provider, chosen.opts.Model = provider, model
	}
	chosen.opts.Context = cmp.Or(window, s.opts.Context)
	chosen.route()
	return &chosen
}

// Warm does the first request's one-time work ahead.
func (s *Setup) Warm(ctx context.Context) {
	var parameters []json.RawMessage
	for _, spec := range s.catalog.Specs {
		parameters = append(parameters, spec.Parameters)
	}
	s.Router.Warm(ctx, parameters...)
}

// Budget is what the policy lets one run spend.
func (s *Setup) Budget() engine.Spending {
	compute := s.guard.policy.Compute()
	return engine.Spending{Tokens: int64(compute.MaxTokens), Calls: int64(compute.MaxToolCalls)}
}

func (r *Resources) routerOptions(settings *config.Config, opts Options) providers.Options {
	backends := make([]providers.Backend, len(settings.Backends))
	for i, b := range settings.Backends {
		backends[i] = providers.Backend{
			Name: b.Name, Type: b.Type, URL: b.URL,
			KeyVariable: b.APIKeyEnv, APIKey: func() (string, error) { return r.home.APIKey(b) },
			HeaderNames: b.HeaderNames(), Headers: func() (map[string]string, error) { return r.home.Headers(b) },
		}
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
		Prices:            settings.Prices,
		Contexts:          settings.Contexts,
		FirstTokenTimeout: settings.Duration(config.FirstTokenTimeout),
		IdleTimeout:       settings.Duration(config.IdleTimeout),
	}
}

// A redactedModel keeps secrets from a model. It lies below the Host, so that a
// request's fingerprint does not depend on what is secret in this process.
type redactedModel struct {
	llm.Model
	vault *Vault
}

// Generate implements [llm.Model].
func (m redactedModel) Generate(ctx context.Context, req llm.Request, stream func(llm.Delta)) (llm.Reply, error) {
	if witness := req.Witness; witness != nil {
		req.Witness = func(try llm.Sent) {
			try.Path, try.Error = m.vault.Entering.Text(try.Path), m.vault.Entering.Text(try.Error)
			witness(try)
		}
	}
	reply, err := m.Model.Generate(ctx, m.vault.Leaving.Request(req), stream)
	if reply.Message != nil {
		message := *reply.Message
		message.Content = m.vault.Entering.Text(message.Content)
		reply.Message = &message
	}
	return reply, m.vault.Entering.Error(err)
}
