package session

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/slash"
)

// withoutSecrets gives the options as a run of the chain may store them.
func (o Options) withoutSecrets(graph *chains.Graph) Options {
	o.Vars, o.JSONVars = maps.Clone(o.Vars), maps.Clone(o.JSONVars)
	maps.DeleteFunc(o.Vars, func(name, _ string) bool { return graph.IsSecret(name) })
	maps.DeleteFunc(o.JSONVars, func(name string, _ json.RawMessage) bool { return graph.IsSecret(name) })
	return o
}

// keyring reads the chain's secret variables from the options and the environment.
func (o Options) keyring(setup *effects.Setup) (*effects.Keyring, error) {
	given := map[string]string{}
	for name, raw := range o.JSONVars {
		var text string
		_ = json.Unmarshal(raw, &text) // a secret that is no text has no value
		given[name] = text
	}
	maps.Copy(given, o.Vars)
	return setup.Keyring(given)
}

// resumedKeyring reads a stored run's secrets afresh. They are the only variables that it can be given.
func (s *Session) resumedKeyring(setup *effects.Setup, stored Options) (*effects.Keyring, error) {
	if s.resumes != "" {
		if err := refusePlainVars(setup.Graph, s.opts.Vars); err != nil {
			return nil, err
		}
	}
	given := s.opts
	if s.resumes == "" && s.opts.isConversation() {
		given.Vars = s.varsFor(setup.Graph, stored)
	}
	return given.keyring(setup)
}

// refusePlainVars refuses new values for a run that keeps records, which were made with the old ones.
func refusePlainVars(graph *chains.Graph, vars map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		if !graph.IsSecret(name) {
			return fmt.Errorf("%w: %q is no secret variable of %s, and a run keeps the others as it started. To change one, resume with --chain and without --from",
				chains.ErrVars, name, graph.Source.Name)
		}
	}
	return nil
}

// checkVarsOf is [refusePlainVars] for a successor.
func (h *Home) checkVarsOf(next successor, vars map[string]string) error {
	graph, _, err := h.resources.StoredChain(next.launch.Bundle)
	if err != nil {
		return err
	}
	return refusePlainVars(graph, vars)
}

// isOwnSecret reports whether a variable is a secret of the chain that the session started with.
func (s *Session) isOwnSecret(name string) bool {
	graph, _, err := s.home.LoadChain(s.opts.Chain, s.opts.purpose(), s.opts.Dir)
	return err != nil || graph.IsSecret(name) // in doubt, the value goes nowhere else
}

func refuseTypedSecret(name string) error {
	return fmt.Errorf("%w: %q is secret, and what is typed here is stored: give it with --var or --var-file, or by its \"env\"", chains.ErrVars, name)
}

// typedSecret finds a secret variable that a chain's command would set, wherever it stands among the words.
func typedSecret(graph *chains.Graph, args string) (name string, found bool) {
	for word := range strings.FieldsSeq(args) {
		if name, _, assigns := strings.Cut(word, "="); assigns && graph.IsSecret(name) {
			return name, true
		}
	}
	return "", false
}

// setsSecret reports whether a typed line tries to give a secret variable its value.
func (s *Session) setsSecret(text string) bool {
	line, prompt := slash.Read(engine.Prompt{{Text: text}})
	if prompt != nil || line.Args == "" {
		return false
	}
	chain, purpose, args := line.Name, config.ForRun, line.Args
	if line.Name == "set" {
		chain, purpose, args = s.current().Chain, s.opts.purpose(), strings.TrimPrefix(strings.Fields(args)[0], varPrefix)+"="
	} else if !strings.Contains(args, "=") {
		return false
	}
	graph, _, err := s.home.LoadChain(chain, purpose, s.opts.Dir)
	if err != nil {
		return false
	}
	_, found := typedSecret(graph, args)
	return found
}
