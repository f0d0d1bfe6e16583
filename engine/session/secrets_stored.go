package session

import (
	"maps"
	"slices"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/redact"
)

// storedSecrets gathers what is secret in a stored session. All of the session
// must be read before any of it is shown, since a login's result comes before the
// variable that names it as a token.
type storedSecrets struct{ *redact.Redactor }

func (s storedSecrets) take(r journal.Record) {
	switch e := r.Event.(type) {
	case engine.SecretsFound:
		s.Add(e.Secrets...)
	case engine.CallDecided:
		s.Add(redact.InHeaders(string(e.Call.Args))...)
	}
}

// secretsOf starts from the secrets of this process and of the variables of the session's runs.
func (h *Home) secretsOf(store *journal.Journal, session string) (storedSecrets, error) {
	secrets := storedSecrets{redact.New(h.Secrets()...)}
	launches, err := store.Launches(session)
	if err != nil {
		return secrets, err
	}
	for _, digest := range slices.Compact(slices.Sorted(maps.Values(launches))) {
		stored, err := readLaunch(store, digest)
		if err != nil {
			return secrets, err
		}
		for _, name := range slices.Sorted(maps.Keys(stored.Options.Vars)) {
			secrets.Add(redact.InVariable(name, stored.Options.Vars[name])...)
		}
		if graph, _, err := h.resources.StoredChain(stored.Bundle); err == nil { // the transcript is worth showing even so
			vars, _ := stored.Options.readVars(graph)
			secrets.Add(engine.SecretsOf(graph, vars)...)
		}
	}
	return secrets, nil
}

// redactorOf gives the redactor of a stored session, which has learnt from the records of some types.
func (h *Home) redactorOf(store *journal.Journal, session string, from ...engine.Event) (*redact.Redactor, error) {
	secrets, err := h.secretsOf(store, session)
	if err != nil {
		return nil, err
	}
	wanted := func(eventType string) bool {
		return slices.ContainsFunc(from, func(e engine.Event) bool { return e.Type() == eventType })
	}
	return secrets.Redactor, store.Read(journal.Selection{Session: session, Wanted: wanted}, secrets.take)
}

// gateRedactors gives the redactor of each session for its questions and decisions. These
// do not learn from calls, or a model could choose a word to be hidden in its next question.
func (h *Home) gateRedactors(store *journal.Journal) func(session string) (*redact.Redactor, error) {
	known := map[string]*redact.Redactor{}
	return func(session string) (r *redact.Redactor, err error) {
		if known[session] == nil {
			known[session], err = h.redactorOf(store, session, engine.SecretsFound{})
		}
		return known[session], err
	}
}
