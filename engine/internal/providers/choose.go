package providers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/catena/catena/engine/internal/providers/wire"
)

// A target is a model on a backend.
type target struct {
	*backend
	model string
}

func (t target) String() string { return t.name + "/" + t.model }

// missingLast spares each request a detour by candidates that were not there
// within the last minute.
func missingLast(candidates []target) []target {
	var present, missing []target
	for _, t := range candidates {
		if when, ok := t.missing.Load(t.model); ok && time.Since(when.(time.Time)) < time.Minute {
			missing = append(missing, t)
		} else {
			present = append(present, t)
		}
	}
	return append(present, missing...)
}

// choose lists the candidates for a request, at least one, in order. The notice
// is set when nobody named the model.
func (r *Router) choose(ctx context.Context, providers, models []string) (candidates []target, notice string, err error) {
	providers, models = nonEmpty(providers...), nonEmpty(models...)
	if provider, model := r.split(r.opts.Provider, r.opts.Model); r.opts.OverrideTasks && provider != "" && model != "" {
		providers, models = nil, nil
	}
	defaultProvider, defaultModel := r.defaults()
	if len(models) > 0 {
		candidates, err = r.named(providers, models, defaultProvider)
		return candidates, "", err
	}
	if len(providers) == 0 {
		providers = nonEmpty(defaultProvider)
	}
	if defaultModel == "" {
		return r.discover(ctx, providers)
	}
	candidates, err = r.targets(providers, defaultModel)
	return candidates, "", err
}

func nonEmpty(names ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })
}

func (r *Router) defaults() (provider, model string) {
	provider, model = r.split(r.opts.DefaultProvider, r.opts.DefaultModel)
	flagProvider, flagModel := r.split(r.opts.Provider, r.opts.Model)
	return cmp.Or(flagProvider, provider), cmp.Or(flagModel, model)
}

// split reads "provider/model", given the provider that was named beside it.
// Model names hold slashes too, so the first part must be a backend's name or
// a type. A gateway keeps its "openai/gpt-4o" whole.
func (r *Router) split(beside, name string) (provider, model string) {
	prefix, rest, _ := strings.Cut(name, "/")
	k, isType := kindOf(prefix)
	isBackend := slices.ContainsFunc(r.opts.Backends, func(b Backend) bool { return b.Name == prefix })
	if rest == "" || !isType && !isBackend || k.hosted() && beside != prefix && r.isGateway(beside) {
		return beside, name
	}
	return prefix, rest
}

func (r *Router) isGateway(provider string) bool {
	found := r.backendsFor(provider)
	if len(found) == 0 { // one with no key must be reported, not passed over
		k, _ := kindOf(provider)
		return k.gateway && k.name != openaiType
	}
	return found[0].kind.gateway && (found[0].kind.name != openaiType || !found[0].endpoint.Usual)
}

func (r *Router) named(providers, models []string, defaultProvider string) ([]target, error) {
	if len(providers) == 0 {
		providers = []string{""}
	}
	chosenProvider, chosenModel := r.defaults()
	var candidates []target
	var firstErr error
	for _, name := range models {
		for _, beside := range providers {
			provider, model := r.split(beside, name)
			if beside == chosenProvider && name == chosenModel { // from macros, so it is split already
				provider, model = beside, name
			}
			found, err := r.targets(nonEmpty(cmp.Or(provider, defaultProvider)), model)
			candidates, firstErr = append(candidates, found...), cmp.Or(firstErr, err)
		}
	}
	if len(candidates) == 0 {
		return nil, firstErr
	}
	return candidates, nil
}

// targets puts a model on each of the providers' backends. With no provider
// named, those are all that are configured, or else Ollama. Every target is made
// here, so this is where the allowlists bind.
func (r *Router) targets(providers []string, model string) ([]target, error) {
	var backends []*backend
	for _, provider := range providers {
		backends = append(backends, r.backendsFor(provider)...)
	}
	if len(providers) == 0 {
		if backends = r.backends(); len(backends) == 0 {
			backends = r.backendsFor(ollamaType)
		}
	}
	if len(backends) == 0 {
		return nil, noAccess{r.unknownProvider(providers[0])}
	}
	var targets []target
	var firstErr error
	for _, b := range backends {
		if err := r.admit(target{b, model}); err != nil {
			firstErr = cmp.Or(firstErr, err)
		} else {
			targets = append(targets, target{b, model})
		}
	}
	if len(targets) == 0 {
		return nil, firstErr
	}
	return targets, nil
}

func (r *Router) configured(b *backend) bool { return slices.Contains(r.backends(), b) }

// discover picks a model that costs nothing, when none is named.
func (r *Router) discover(ctx context.Context, providers []string) ([]target, string, error) {
	if len(providers) == 0 {
		providers = []string{ollamaType}
	}
	places, err := r.targets(providers, "")
	if err != nil {
		return nil, "", err
	}
	var firstErr error
	for _, t := range places {
		if t.fault != nil {
			return nil, "", noAccess{t.fault}
		}
		model, err := t.models.get(ctx, r.pickKey(), func(ctx context.Context) (wire.Model, error) { return r.pick(ctx, t.backend) })
		if ctx.Err() != nil {
			return nil, "", context.Cause(ctx)
		}
		if err == nil {
			t.model = model.Name
			return []target{t}, fmt.Sprintf("Using %s. Choose another with `catena config set default-model NAME`.", t), nil
		}
		if _, excluded := errors.AsType[*exclusion](err); excluded {
			return nil, "", err
		}
		firstErr = cmp.Or(firstErr, fmt.Errorf("%s at %s: %w", t.name, t.address(), t.asError(err)))
	}
	return nil, "", noAccess{fmt.Errorf("no model is set, and none was found (%w).\n%s", firstErr, noModelFix)}
}

// Picked gives, as "provider/model", the model that has been picked because none is named, or "". It asks no server.
func (r *Router) Picked() string {
	provider, model := r.defaults()
	places, err := r.targets([]string{cmp.Or(provider, ollamaType)}, "")
	if model != "" || err != nil {
		return ""
	}
	for _, t := range places {
		if t.fault != nil {
			break
		}
		if picked, ok := t.models.known.Load(r.pickKey()); ok {
			return t.name + "/" + picked.(wire.Model).Name
		}
	}
	return ""
}

// Pick looks for the model that a request would get, for [Router.Picked]. A failure is left for that request to report.
func (r *Router) Pick(ctx context.Context) { _, _, _ = r.choose(ctx, nil, nil) }

// pick prefers a model that can call tools. Ollama lists the newest first.
func (r *Router) pick(ctx context.Context, b *backend) (wire.Model, error) {
	if b.kind.hosted() && b.endpoint.Usual || !b.local && (b.kind.name != ollamaType || b.endpoint.URL.Hostname() == "ollama.com") {
		return wire.Model{}, errors.New("a hosted model is never picked unasked")
	}
	models, err := b.protocol.Models(ctx, b.endpoint)
	if err != nil {
		return wire.Model{}, err
	}
	models = slices.DeleteFunc(models, func(m wire.Model) bool { return m.Cloud })
	if len(models) == 0 {
		return wire.Model{}, errors.New("no local chat model is installed")
	}
	refusal := r.admit(target{b, models[0].Name})
	models = slices.DeleteFunc(models, func(m wire.Model) bool { return r.admit(target{b, m.Name}) != nil })
	if len(models) == 0 {
		return wire.Model{}, refusal
	}
	if len(models) > 1 && b.kind.name != ollamaType { // it may be a proxy for paid ones
		return wire.Model{}, errors.New("it has several models, which `catena model list` shows")
	}
	picked := models[max(0, slices.IndexFunc(models, func(m wire.Model) bool { return m.Tools }))]
	if picked.Window > 0 { // or else describing it may find out more
		b.models.known.Store(picked.Name, picked)
	}
	return picked, nil
}
