package providers

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ollama/ollama/api"

	"github.com/catena/catena/engine/internal/providers/ollama"
	"github.com/catena/catena/engine/internal/providers/wire"
)

// Pull has an Ollama download a model, and returns it as "backend/model". The
// name may start with a backend's; else the default one is used if it is an Ollama.
func (r *Router) Pull(ctx context.Context, name string, progress func(status string, done, total int64)) (string, error) {
	at, err := r.pullTarget(name)
	if err != nil {
		return "", err
	}
	finished := false
	err = ollama.Client(at.endpoint).Pull(ctx, &api.PullRequest{Model: at.model}, func(p api.ProgressResponse) error {
		finished = p.Status == "success"
		progress(p.Status, p.Completed, p.Total)
		return nil
	})
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err == nil && finished:
		return at.String(), nil
	case err == nil:
		err = errors.New("the server stopped before the download was complete")
	}
	if cause := wire.AsError(err); cause.Kind == wire.Unreachable || cause.Kind == wire.Unauthorized {
		return "", &failure{at, cause}
	}
	return "", fmt.Errorf("cannot pull %s: %w\nCheck the name at https://ollama.com/library, and Ollama's network and disk. Another pull goes on where this one stopped", at, wire.AsError(err))
}

func (r *Router) pullTarget(name string) (target, error) {
	for _, b := range r.backends() {
		if provider, model := r.split("", name); provider == b.name && b.kind.name == ollamaType {
			return target{b, model}, b.fault
		}
	}
	// Any other prefix is a namespace in Ollama's registry.
	if provider, model := r.split("", name); provider == ollamaType {
		name = model
	}
	provider, _ := r.defaults()
	for _, b := range r.backendsFor(cmp.Or(provider, ollamaType)) {
		if b.kind.name == ollamaType {
			return target{b, name}, b.fault
		}
	}
	if r.opts.Provider != "" {
		return target{}, fmt.Errorf("%q is not an Ollama backend, and only Ollama downloads models: `catena backend list` shows the backends", r.opts.Provider)
	}
	b := r.backendsFor(ollamaType)[0]
	return target{b, name}, b.fault
}
