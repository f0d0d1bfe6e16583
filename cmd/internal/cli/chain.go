package cli

import (
	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// LoadChain compiles the chain that a session with these options would run, and checks its variables.
func LoadChain(home *session.Home, opts session.Options) (*chains.Graph, error) {
	graph, _, err := home.LoadChain(opts.Chain, opts.Purpose, opts.Dir)
	if err == nil {
		_, err = graph.ReadVars(opts.Vars)
	}
	return graph, err
}

// Compile checks a chain that was found. The graph is nil if it has an error.
func Compile(file config.File) (*chains.Graph, schemas.Diagnostics) {
	source := chains.Source{Name: file.Name, Text: string(file.Data)}
	if file.Builtin {
		source, _ = chains.Builtin(file.Name)
	}
	return chains.Compile(source, chains.Options{})
}

// CheckFiles returns what would stop a session with these options from using its chain or its policy.
func CheckFiles(home *session.Home, opts session.Options) error {
	if _, err := LoadChain(home, opts); err != nil {
		return err
	}
	file, err := home.Config().FindPolicy(opts.Policy, opts.Dir)
	if err != nil || file.Builtin {
		return err
	}
	_, found := policies.Parse(file.Name, file.Data)
	return found.Err()
}
