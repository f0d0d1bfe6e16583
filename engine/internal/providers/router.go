package providers

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/catena/catena/engine/internal/panics"
	"github.com/catena/catena/engine/internal/providers/toolschema"
	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// Options are the settings and flags that bear on models.
type Options struct {
	Backends []Backend
	// DefaultProvider and DefaultModel come from the config, and Provider and
	// Model from flags, which beat it. A model may be "provider/model".
	DefaultProvider, DefaultModel string
	Provider, Model               string
	// OverrideTasks lets flags that name both a provider and a model beat a
	// request's own choice too.
	OverrideTasks bool
	// Allowlists must all admit a model before anything is sent to it.
	Allowlists []Allowlist
	// Context is every model's window; Contexts has it by "model" or "provider/model".
	Context  int
	Contexts map[string]int
	// Prices are the user's, by the same names.
	Prices map[string]llm.Price
	// Fast asks for the faster tier of each model that has one.
	Fast bool
	// These limit a server's silence before and after its first token. Zero is the default.
	FirstTokenTimeout, IdleTimeout time.Duration
}

// A Router is the [llm.Model] for one set of options. It is safe for concurrent use.
type Router struct {
	pool     *Pool
	opts     Options
	backends func() []*backend
}

// Router returns a router that shares the pool's connections and knowledge.
func (p *Pool) Router(opts Options) *Router {
	return &Router{pool: p, opts: opts, backends: sync.OnceValue(func() []*backend {
		backends := make([]*backend, len(opts.Backends))
		for i, b := range opts.Backends {
			backends[i] = p.open(b)
		}
		return backends
	})}
}

// Generate implements [llm.Model]. It tries the request's candidates in order,
// going on to the next when one is not installed or its server is down.
func (r *Router) Generate(ctx context.Context, req llm.Request, stream func(llm.Delta)) (llm.Reply, error) {
	if stream == nil {
		stream = func(llm.Delta) {}
	}
	candidates, picked, err := r.choose(ctx, req.Providers, req.Models)
	if err != nil {
		return llm.Reply{}, err
	}
	job := &job{router: r, req: &req, stream: stream}
	job.notice(picked)
	reply, err := job.runAny(ctx, candidates)
	if err != nil {
		job.discard()
		reply = llm.Reply{}
	}
	reply.Discarded = job.discarded
	return reply, err
}

func (j *job) runAny(ctx context.Context, candidates []target) (llm.Reply, error) {
	var failures []error
	for i, candidate := range missingLast(candidates) {
		reply, err := j.run(ctx, candidate, i == len(candidates)-1)
		if err == nil || !isMissing(err) {
			return reply, err
		}
		candidate.missing.Store(candidate.model, time.Now())
		failures = append(failures, err)
	}
	return llm.Reply{}, errors.Join(failures...)
}

// Default names the model of a request that names none. The provider is empty
// if several backends may have the model. The notice says which model was picked
// unasked; a process gets it once, from here or from Generate.
func (r *Router) Default(ctx context.Context) (provider, model, notice string, err error) {
	candidates, notice, err := r.choose(ctx, nil, nil)
	if err != nil {
		return "", "", "", err
	}
	provider, model = r.defaults()
	if len(candidates) == 1 {
		provider, model = candidates[0].name, candidates[0].model
	}
	if notice != "" && !r.pool.firstTime(notice) {
		notice = ""
	}
	return provider, model, notice, nil
}

// Warm learns about the default model, opens its connection and adapts tools'
// schemas to it. Whatever goes wrong is left for the first request to report.
func (r *Router) Warm(ctx context.Context, schemas ...json.RawMessage) {
	if candidates, _, err := r.choose(ctx, nil, nil); err == nil {
		go func() {
			for _, schema := range schemas {
				_, _ = candidates[0].tools.schemas.Adapt(schema, toolschema.Arguments)
			}
		}()
		if model, err := r.describe(ctx, candidates[0]); err == nil {
			r.tariff(candidates[0], model, false)
		}
	}
}

// ModelInfo describes a model. Window is the one that requests will get.
type ModelInfo struct {
	Provider, Name          string
	Window                  int
	Tools, Thinking, Vision bool
}

// Models asks all backends at once, and the providers that need none: a running
// Ollama, and those whose keys are found. The list holds what could be had, even with an error.
func (r *Router) Models(ctx context.Context) ([]ModelInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	backends := slices.Clone(r.backends())
	for _, found := range FoundKeys() {
		if b := r.backendsFor(found.Provider)[0]; !r.configured(b) {
			backends = append(backends, b)
		}
	}
	configured := len(backends)
	if ollama := r.backendsFor(ollamaType)[0]; !r.configured(ollama) {
		backends = append(backends, ollama)
	}
	lists, failures := make([][]wire.Model, len(backends)), make([]error, len(backends))
	var group sync.WaitGroup
	for i, b := range backends {
		if r.admit(target{backend: b}) != nil {
			continue
		}
		group.Go(func() {
			failures[i] = panics.Catch(func() (err error) { lists[i], err = b.list(ctx); return err })
		})
	}
	group.Wait()
	var models []ModelInfo
	for i, b := range backends {
		for _, m := range lists[i] {
			if r.admit(target{b, m.Name}) == nil {
				models = append(models, ModelInfo{b.name, m.Name, r.window(b, r.catalogued(b, m)), m.Tools, m.Thinking, m.Vision})
			}
		}
	}
	// An Ollama that nobody set up is missed only if there is nothing else.
	return models, errors.Join(failures[:max(configured, 1)]...)
}

func (b *backend) list(ctx context.Context) ([]wire.Model, error) {
	if b.fault != nil {
		return nil, b.fault
	}
	models, err := b.protocol.Models(ctx, b.endpoint)
	if err != nil {
		return nil, &failure{target{backend: b}, b.asError(err)}
	}
	return models, nil
}

// Configured returns the default that the flags and settings name, if any, without asking a server.
func (r *Router) Configured() (provider, model string) { return r.defaults() }
