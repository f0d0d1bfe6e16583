package cli

import (
	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/session"
)

// LoadChain compiles the chain that a session with these options would run, and checks its variables.
func LoadChain(home *session.Home, opts session.Options) (*chains.Graph, error) {
	graph, _, err := home.LoadChain(opts.Chain, opts.Purpose, opts.Dir)
	if err == nil {
		_, err = ReadVars(graph, opts.Vars)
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

// ReadVars is [chains.Graph.ReadVars] with no secret in its error, which quotes the values.
func ReadVars(graph *chains.Graph, typed map[string]string) (map[string]any, error) {
	vars, err := graph.ReadVars(typed)
	if err == nil {
		return vars, nil
	}
	r := redact.New()
	for name, value := range typed {
		r.Add(redact.InVariable(name, value)...)
	}
	return nil, r.Error(err)
}
