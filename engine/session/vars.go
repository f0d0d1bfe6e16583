package session

import (
	"fmt"
	"maps"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/redact"
)

// readVars gives every variable of a chain its value.
func (o Options) readVars(graph *chains.Graph) (map[string]any, error) {
	given := make(map[string]any, len(o.Vars)+len(o.JSONVars))
	for name, text := range o.JSONVars {
		value, err := chains.DecodeJSON(text)
		if err != nil {
			return nil, fmt.Errorf("%w: %q: %w", chains.ErrVars, name, err)
		}
		given[name] = value
	}
	for name, text := range o.Vars {
		given[name] = text
		if v, ok := graph.Var(name); ok {
			var err error
			if given[name], err = v.Read(text); err != nil {
				return nil, err
			}
		}
	}
	vars, err := graph.BindVars(given)
	if err != nil { // it quotes the values
		return nil, redact.New(redact.InVariables(given)...).Error(err)
	}
	return vars, nil
}

// withVars gives the options with some variables set anew. [Options.readVars] prefers these to any in JSONVars.
func (o Options) withVars(vars map[string]string) Options {
	merged := map[string]string{}
	maps.Copy(merged, o.Vars)
	maps.Copy(merged, vars)
	o.Vars = merged
	return o
}
