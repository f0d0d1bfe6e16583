package cli

import (
	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/session"
)

// LoadChain compiles the chain that a session with these options would run, and checks its variables.
func LoadChain(home *session.Home, opts session.Options) (*chains.Graph, error) {
	graph, _, err := home.LoadChain(opts.Chain, opts.Purpose, opts.Dir)
	if err == nil {
		_, err = graph.ReadVars(opts.Vars)
	}
	return graph, err
}

// CheckFiles returns what would stop a session with these options from using its chain or its policy.
func CheckFiles(home *session.Home, opts session.Options) error {
	if _, err := LoadChain(home, opts); err != nil {
		return err
	}
	return home.CheckPolicy(opts)
}
