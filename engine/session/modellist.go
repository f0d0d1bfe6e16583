package session

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/modellist"
)

const discoveryTimeout = 15 * time.Second

func (s *Session) refreshModels(ctx context.Context) (changed bool, err error) {
	_, changed, err = modellist.In(s.home.config).Refresh(ctx, s.home.resources, s.current().Effects())
	return changed, err
}

// discover refreshes the model list, and says so if it changed.
func (s *Session) discover() {
	ctx, cancel := context.WithTimeout(s.life, discoveryTimeout)
	defer cancel()
	changed, _ := s.refreshModels(ctx)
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
	list := modellist.In(s.home.config)
	names, found := list.Known()
	// An editor's very first thread waits a little, to offer the model that its settings name.
	if !found && s.discovered != nil {
		s.Prepare()
		select {
		case <-s.discovered:
			names, _ = list.Known()
		case <-time.After(time.Until(s.opened.Add(modellist.FirstWait))):
		}
	}
	value = byDefault
	settings, err := s.home.config.LoadFor(opts.Dir)
	if err == nil {
		router := s.home.resources.Router(settings, opts.Effects())
		names = slices.DeleteFunc(names, func(name string) bool { return modellist.Check(router, name) != nil })
		value = cmp.Or(modellist.Name(settings, router, names), byDefault)
	}
	if !slices.Contains(names, value) {
		names = slices.Insert(names, 0, value)
	}
	for _, name := range names {
		choices = append(choices, Choice{Value: name, Name: name})
	}
	return value, choices
}

func (s *Session) checkModel(name string) error {
	settings, err := s.home.config.Load()
	if err != nil {
		return err
	}
	return modellist.Check(s.home.resources.Router(settings, effects.Options{}), name)
}
