package session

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

const (
	discoveryTimeout = 15 * time.Second
	// firstListWait lets an editor's very first thread offer the model that its settings name.
	firstListWait = 400 * time.Millisecond
)

func (h *Home) modelListPath() string { return filepath.Join(h.config.Dir, "cache", "models.json") }

// knownModels returns the last list that was found, as "provider/model".
func (h *Home) knownModels() (names []string, found bool) {
	data, err := os.ReadFile(h.modelListPath())
	return names, err == nil && json.Unmarshal(data, &names) == nil
}

// rememberModels stores a list. Backends that did not answer keep their entries.
func (h *Home) rememberModels(models []Model, partial bool) (changed bool) {
	old, found := h.knownModels()
	names := []string{}
	for _, m := range models {
		names = append(names, m.Provider+"/"+m.Name)
	}
	for _, name := range old {
		if partial && !slices.ContainsFunc(models, func(m Model) bool { return strings.HasPrefix(name, m.Provider+"/") }) {
			names = append(names, name)
		}
	}
	if found && slices.Equal(old, names) {
		return false
	}
	data, _ := json.Marshal(names)
	path := h.modelListPath()
	temporary := fmt.Sprintf("%s.%d", path, time.Now().UnixNano())
	defer os.Remove(temporary) // a full disk leaves an empty one
	// The list only saves a wait, so one that cannot be stored is no error.
	return os.MkdirAll(filepath.Dir(path), 0o700) == nil && os.WriteFile(temporary, data, 0o600) == nil && os.Rename(temporary, path) == nil
}

// discover refreshes the model list, and says so if it changed.
func (s *Session) discover() {
	ctx, cancel := context.WithTimeout(s.life, discoveryTimeout)
	defer cancel()
	_, changed, _ := s.home.findModels(ctx, s.current())
	close(s.discovered)
	if changed && s.life.Err() == nil {
		s.changed()
	}
}

func applyModel(opts *Options, value string) {
	if value != "" && value != byDefault {
		opts.Provider, opts.Model = "", value
	}
}

func (s *Session) offerModels(opts Options) (value string, choices []Choice) {
	names, found := s.home.knownModels()
	if !found && s.discovered != nil {
		s.Prepare()
		select {
		case <-s.discovered:
			names, _ = s.home.knownModels()
		case <-time.After(time.Until(s.opened.Add(firstListWait))):
		}
	}
	value = byDefault
	settings, err := s.home.config.LoadFor(opts.Dir)
	if err == nil {
		router := s.home.resources.Router(settings, opts.effects())
		names = slices.DeleteFunc(names, func(name string) bool { return checkModel(router, name) != nil })
		value = s.home.modelName(settings, opts, names)
	}
	if !slices.Contains(names, value) {
		names = slices.Insert(names, 0, value)
	}
	for _, name := range names {
		choices = append(choices, Choice{Value: name, Name: name})
	}
	return value, choices
}

// modelName says which model the options stand for, without asking any server.
func (h *Home) modelName(settings *config.Config, opts Options, known []string) string {
	provider, model := h.resources.Router(settings, opts.effects()).Configured()
	if model == "" {
		return byDefault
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

func (s *Session) checkModel(name string) error {
	settings, err := s.home.config.Load()
	if err != nil {
		return err
	}
	return checkModel(s.home.resources.Router(settings, effects.Options{}), name)
}

// checkModel accepts any name on a usable provider, since a list may be stale or incomplete.
func checkModel(router *providers.Router, name string) error {
	provider, model, _ := strings.Cut(name, "/")
	if strings.TrimSpace(model) == "" {
		return errors.New("write a model as provider/model; `catena model list` shows them")
	}
	return router.CheckProvider(provider)
}
