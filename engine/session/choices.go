package session

import (
	"maps"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/config"
)

// varPrefix starts the key under which a choice for a chain's variable is stored.
const varPrefix = "var:"

// choose stores choices with the session.
func (s *Session) choose(changes map[string]string) error {
	if err := s.attach(s.life); err != nil {
		return err
	}
	store, err := s.home.store()
	if err != nil {
		return err
	}
	s.choosing.Lock()
	defer s.choosing.Unlock()
	next := map[string]string{}
	maps.Copy(next, s.choices)
	maps.Copy(next, changes)
	if err := store.SetChoices(s.id, next); err != nil {
		return err
	}
	s.choices = next
	return nil
}

// chosen returns the session's choices, which must not be changed.
func (s *Session) chosen() map[string]string {
	s.choosing.Lock()
	defer s.choosing.Unlock()
	return s.choices
}

func (s *Session) changed() {
	if s.opts.Changed != nil {
		s.opts.Changed()
	}
}

// current lays the person's choices over the options that the session was opened with.
func (s *Session) current() Options {
	opts := s.withChoices(s.withMode(s.opts), nextTurn)
	opts.WorkDir, opts.Folders = s.chosen()[workDirKey], s.folders()
	return opts
}

// withMode lays over opts the choices that apply even to a run under way.
func (s *Session) withMode(opts Options) Options {
	opts.Sandbox = opts.Sandbox || s.chosen()[sandboxedKey] != ""
	return s.withChoices(opts, nextToolCall)
}

func (s *Session) withChoices(opts Options, since moment) Options {
	choices := s.chosen()
	for _, o := range optionTable() {
		if value, chosen := choices[o.id]; chosen && o.since == since {
			o.apply(&opts, value)
		}
	}
	return opts
}

// varsFor gives a chain's variables. The flags' are meant for the chain that
// the session started with; for another, as with choices, only those that fit count, and no secret.
func (s *Session) varsFor(graph *chains.Graph, opts Options) map[string]string {
	if graph == nil {
		return nil
	}
	vars := map[string]string{}
	fits := func(name, text string) bool {
		v, declared := graph.Var(name)
		if !declared {
			return false
		}
		_, err := v.Schema.Read(text)
		return err == nil
	}
	for name, text := range s.opts.Vars {
		if opts.Chain == s.opts.Chain || fits(name, text) && !graph.IsSecret(name) && !s.isOwnSecret(name) {
			vars[name] = text
		}
	}
	for id, text := range s.chosen() {
		if name, isVar := strings.CutPrefix(id, varPrefix); isVar && fits(name, text) {
			vars[name] = text
		}
	}
	return vars
}

// restoredChoices are a stored session's choices. In a terminal the flags of
// this command beat them; an editor's flags are the same for every thread.
func restoredChoices(stored map[string]string, opts Options) map[string]string {
	choices := maps.Clone(stored)
	if opts.Purpose == config.ForEditor {
		return choices
	}
	for _, o := range optionTable() {
		if o.flagged != nil && o.flagged(opts) {
			delete(choices, o.id)
		}
	}
	for name := range opts.Vars {
		delete(choices, varPrefix+name)
	}
	return choices
}
