package providers

import (
	"cmp"
	"context"
	"strings"

	"github.com/catena/catena/engine/internal/providers/catalog"
	"github.com/catena/catena/engine/internal/providers/wire"
)

const defaultWindow = 32 << 10

// window is a model's context size in tokens.
func (r *Router) window(b *backend, m wire.Model) int {
	set := r.setWindow(b, m.Name)
	if b.kind.name != ollamaType {
		return cmp.Or(set, m.Window, defaultWindow)
	}
	// Ollama reports the trained length, and would set memory aside for all of it.
	window := cmp.Or(set, m.UsualWindow, defaultWindow)
	return min(window, cmp.Or(m.Window, window))
}

// setWindow is the window that the user gave a model, or 0.
func (r *Router) setWindow(b *backend, model string) int {
	set, _ := setFor(r.opts.Contexts, b, model)
	return cmp.Or(r.opts.Context, set)
}

// setFor finds what the user has set for a model, under any of its names.
func setFor[T any](settings map[string]T, b *backend, model string) (value T, found bool) {
	for _, name := range []string{model, strings.TrimSuffix(model, ":latest"), model + ":latest"} {
		for _, key := range []string{b.name + "/" + name, b.kind.name + "/" + name, name} {
			if value, found = settings[key]; found {
				return value, true
			}
		}
	}
	return value, false
}

// describe is what a model's server says of it, completed from the catalogue.
func (r *Router) describe(ctx context.Context, t target) (wire.Model, error) {
	model, err := t.describe(ctx, t.model)
	if err != nil {
		return wire.Model{}, err
	}
	return r.catalogued(t.backend, model), nil
}

// catalogued fills in a window that neither the server nor the user gave. The types
// that need no key run models themselves, under whatever name their user likes.
func (r *Router) catalogued(b *backend, m wire.Model) wire.Model {
	if m.Window > 0 || b.kind.implicit || r.setWindow(b, m.Name) > 0 {
		return m
	}
	known, ok := b.catalogWindows.Load(m.Name)
	if !ok {
		known = catalog.Window(b.catalogHost(), m.Name)
		b.catalogWindows.Store(m.Name, known)
	}
	m.Window = known.(int)
	return m
}

// catalogHost is the host that [catalog.Window] takes.
func (b *backend) catalogHost() string {
	switch {
	case b.kind.name == "deepseek": // even behind a proxy
		return catalog.DeepSeekHost
	case b.local:
		return ""
	}
	return b.endpoint.URL.Hostname()
}
