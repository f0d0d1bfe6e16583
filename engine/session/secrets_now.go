package session

import (
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/redact"
)

// secrets lists all that is secret in the session before any chain runs.
func (s *Session) secrets() []redact.Secret { return s.home.resources.SecretsIn(s.opts.Effects()) }

// setUpNow is for work outside a run. Its vault knows every secret that a turn would, if it started now.
// A turn may have broken the chain, so the one that last ran stands in for a chain that does not load.
func (s *Session) setUpNow() (*effects.Setup, *effects.Vault, error) {
	opts := s.current()
	setup, err := s.setUp(opts, nil)
	if err != nil && s.lastChain != nil {
		setup, err = s.setUp(opts, s.lastChain)
	}
	if err != nil {
		return nil, nil, err
	}
	opts.Vars = s.varsFor(setup.Graph, opts)
	keyring, err := opts.keyring(setup)
	if err != nil {
		return nil, nil, err
	}
	vars, _ := opts.withoutSecrets(setup.Graph).readVars(setup.Graph) // no turn has run with those that do not fit
	vault := setup.Vault(vars, s.earlier())
	vault.Keep(keyring)
	return setup, vault, nil
}
