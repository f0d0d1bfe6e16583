package doctor

import (
	"cmp"
	"context"
	"slices"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/modellist"
	"github.com/catena/catena/engine/internal/providers"
	"github.com/catena/catena/engine/session"
)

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

// NeedsSetup reports whether the options' chain needs a model while nothing at
// all is there to choose from: no setting, backend, key or model in Ollama. In doubt it says no.
func NeedsSetup(ctx context.Context, home *session.Home, opts session.Options) bool {
	settings, err := home.Config().LoadFor(opts.Dir)
	if err != nil || len(settings.Backends)+len(FoundKeys()) > 0 {
		return false
	}
	router := home.Resources().Router(settings, opts.Effects())
	if _, model := router.Configured(); model != "" {
		return false
	}
	graph, _, err := home.LoadChain(opts.Chain, cmp.Or(opts.Purpose, config.ForChat), opts.Dir)
	if err != nil || !slices.ContainsFunc(graph.ModelTasks(), isEssential) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, modellist.FirstWait)
	defer cancel()
	models, _ := router.Models(ctx) // an Ollama that is not there has none
	return len(models) == 0 && ctx.Err() == nil
}

// HasKey reports whether a backend, or the environment, has a key for some model. It tries none.
func HasKey(home *session.Home) (bool, error) {
	settings, err := home.Config().Load()
	if err != nil {
		return false, err
	}
	if len(FoundKeys()) > 0 {
		return true, nil
	}
	var unreadable error
	for _, backend := range settings.Backends {
		key, err := home.Config().APIKey(backend)
		if key != "" {
			return true, nil
		}
		unreadable = cmp.Or(unreadable, err)
	}
	return false, unreadable
}
