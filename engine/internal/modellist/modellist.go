// Package modellist remembers which models a home's backends offer, so that
// selectors and completions need not wait for a server.
package modellist

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/providers"
)

// FirstWait is how long to wait for a list where a person is waiting too.
const FirstWait = 400 * time.Millisecond

// A List is one home's.
type List struct {
	home config.Folder
	path string
}

// In gives the list of a home.
func In(home config.Folder) List { return List{home, filepath.Join(home.Dir, "cache", "models.json")} }

// Refresh asks the backends for their models, and remembers them. With an error, models holds those of the others.
func (l List) Refresh(ctx context.Context, resources *effects.Resources, opts effects.Options) (models []providers.ModelInfo, changed bool, _ error) {
	settings, err := l.home.LoadFor(opts.Dir)
	if err != nil {
		return nil, false, err
	}
	opts.Dir = effects.Canonical(opts.Dir)
	models, err = resources.Router(settings, opts).Models(ctx)
	changed = ctx.Err() == nil && l.remember(models, err != nil)
	return models, changed, err
}

// Known returns the last list that was found, as "provider/model".
func (l List) Known() (names []string, found bool) {
	data, err := os.ReadFile(l.path)
	found = err == nil && json.Unmarshal(data, &names) == nil
	return names, found
}

// remember stores a list. Backends that did not answer keep their entries.
func (l List) remember(models []providers.ModelInfo, partial bool) (changed bool) {
	old, found := l.Known()
	names := []string{}
	for _, m := range models {
		names = append(names, m.Provider+"/"+m.Name)
	}
	for _, name := range old {
		if partial && !slices.ContainsFunc(models, func(m providers.ModelInfo) bool { return strings.HasPrefix(name, m.Provider+"/") }) {
			names = append(names, name)
		}
	}
	if found && slices.Equal(old, names) {
		return false
	}
	data, _ := json.Marshal(names)
	path := l.path
	temporary := fmt.Sprintf("%s.%d", path, time.Now().UnixNano())
	defer os.Remove(temporary) // a full disk leaves an empty one
	// The list only saves a wait, so one that cannot be stored is no error.
	return os.MkdirAll(filepath.Dir(path), 0o700) == nil && os.WriteFile(temporary, data, 0o600) == nil && os.Rename(temporary, path) == nil
}

// Name says which model a router uses by default, without asking any server. It is "" if none is set.
func Name(settings *config.Config, router *providers.Router, known []string) string {
	provider, model := router.Configured()
	if model == "" {
		return ""
	}
	for _, b := range settings.Backends {
		if name := b.Name + "/" + model; b.Name == provider ||
			(provider == "" || provider == b.Type) && (len(settings.Backends) == 1 || slices.Contains(known, name)) {
			return name
		}
	}
	if provider == "" && len(settings.Backends) == 0 {
		provider = "ollama"
	}
	return strings.TrimPrefix(provider+"/"+model, "/")
}

// Check accepts any name on a usable provider, since a list may be stale or incomplete.
func Check(router *providers.Router, name string) error {
	provider, model, _ := strings.Cut(name, "/")
	if strings.TrimSpace(model) == "" {
		return errors.New("write a model as provider/model; `catena model list` shows them")
	}
	return router.CheckProvider(provider)
}
