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
	changed = s.pickModel(ctx) || changed
	close(s.discovered)
	if changed && s.life.Err() == nil {
		s.changed()
	}
}

// pickModel finds the model of a session that names none, so that its selector can. It reports whether there is one.
func (s *Session) pickModel(ctx context.Context) bool {
	opts := s.current()
	settings, err := s.home.config.LoadFor(opts.Dir)
	if err != nil {
		return false
	}
	router := s.home.resources.Router(settings, opts.Effects())
	router.Pick(ctx)
	return router.Picked() != ""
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
		value = cmp.Or(modellist.Name(settings, router, names), router.Picked(), byDefault)
	}
	if !slices.Contains(names, value) {
		names = slices.Insert(names, 0, value)
	}
	for _, name := range names {
		choice := Choice{Value: name, Name: name}
		if name == byDefault {
			choice.Name, choice.Description = "No model yet", "Choose one here, or run catena setup"
		}
		choices = append(choices, choice)
	}
	return value, choices
}

func (s *Session) checkModel(name string) error {
	if name == byDefault {
		return nil
	}
	settings, err := s.home.config.Load()
	if err != nil {
		return err
	}
	return modellist.Check(s.home.resources.Router(settings, effects.Options{}), name)
}
