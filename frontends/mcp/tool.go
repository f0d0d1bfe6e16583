package mcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/schemas"
)

const (
	inputArgument = "input"
	// maxNameBytes is what model providers accept, which is less than the protocol does.
	maxNameBytes = 64
)

// A tool is a chain on offer.
type tool struct {
	spec  *sdk.Tool
	graph *chains.Graph
	// opts name the chain, and hold the variables that callers cannot change.
	opts session.Options
	// output is nil if the result's shape is not known. With wrapped, the result is no object.
	output  *chains.Schema
	wrapped bool
}

func loadTools(home *session.Home, opts Options) (tools []*tool, _ error) {
	unused := maps.Clone(opts.Session.Vars)
	names := map[string]bool{}
	for _, chain := range opts.Chains {
		graph, warnings, err := home.LoadChain(chain, opts.Session.Purpose, opts.Session.Dir)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(tools, func(t *tool) bool { return t.graph.Source == graph.Source }) {
			continue
		}
		for _, warning := range warnings {
			opts.Logger.Warn(warning.String())
		}
		t := &tool{graph: graph, opts: opts.Session}
		t.opts.Chain = chain
		if err := t.fixVars(); err != nil {
			return nil, err
		}
		maps.DeleteFunc(unused, func(name, _ string) bool { return t.isFixed(name) })
		t.describe(uniqueName(graph.ID, names))
		tools = append(tools, t)
	}
	if err := checkSharedSecrets(tools); err != nil {
		return nil, err
	}
	if len(unused) > 0 {
		return nil, fmt.Errorf("%w: none of the chains declares %q", chains.ErrVars, slices.Sorted(maps.Keys(unused))[0])
	}
	return tools, nil
}

// checkSharedSecrets refuses a variable that one chain would keep secret and another store.
func checkSharedSecrets(tools []*tool) error {
	for _, t := range tools {
		for _, name := range slices.Sorted(maps.Keys(t.opts.Vars)) {
			if !t.graph.IsSecret(name) && slices.ContainsFunc(tools, func(other *tool) bool { return other.graph.IsSecret(name) }) {
				return fmt.Errorf("%w: %q is secret in one chain, and not in %s: declare it secret in both, or rename it", chains.ErrVars, name, t.graph.Source.Name)
			}
		}
	}
	return nil
}

// fixVars keeps those of the server's variables that this chain declares.
func (t *tool) fixVars() error {
	given := t.opts.Vars
	t.opts.Vars = map[string]string{}
	for _, v := range t.graph.Vars {
		if text, ok := given[v.Name]; ok {
			if _, err := v.Schema.Read(text); err != nil && !v.Secret { // a run checks that one, and does not quote it
				return fmt.Errorf("%w for %s: %q cannot be %.100s: %w", chains.ErrVars, t.graph.Source.Name, v.Name, text, err)
			}
			t.opts.Vars[v.Name] = text
		}
	}
	return nil
}

func (t *tool) isFixed(name string) bool {
	_, fixed := t.opts.Vars[name]
	return fixed || t.graph.IsSecret(name) // a caller is mostly a model
}

func uniqueName(id string, taken map[string]bool) string {
	base := strings.Join(strings.FieldsFunc(id, func(r rune) bool {
		return r != '-' && r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	}), "_")
	base = cmp.Or(base, "chain")
	for n, suffix := 2, ""; ; n, suffix = n+1, "_"+strconv.Itoa(n) {
		if name := base[:min(len(base), maxNameBytes-len(suffix))] + suffix; !taken[name] {
			taken[name] = true
			return name
		}
	}
}

func (t *tool) describe(name string) {
	arguments := schemas.ObjectSchema{Closed: true}
	arguments.Add(inputArgument, json.RawMessage(`{"description":"The workflow's input: a text or any other JSON value."}`), false)
	for _, v := range t.graph.Vars {
		if !t.isFixed(v.Name) {
			arguments.Add(v.Name, v.Schema.JSON, v.Required)
		}
	}
	t.spec = &sdk.Tool{Name: name, Description: cmp.Or(t.graph.Description, "Runs the workflow "+name+"."), InputSchema: arguments.Encode()}

	var shape json.RawMessage
	if shape, t.wrapped = asObject(t.graph.OutputSchema()); shape == nil {
		return
	}
	// Parts that compile alone can clash once joined, as by an anchor. Then nothing is promised.
	if compiled, err := chains.CompileSchema(shape); err == nil {
		t.output, t.spec.OutputSchema = compiled, shape
	}
}

// read splits a call's arguments. The session checks the variables.
func (t *tool) read(arguments json.RawMessage) (opts session.Options, input any, err error) {
	opts, input = t.opts, ""
	opts.JSONVars = nil
	if err := refuseTooDeep(arguments); err != nil {
		return opts, nil, err
	}
	if len(arguments) > 0 && json.Unmarshal(arguments, &opts.JSONVars) != nil {
		return opts, nil, fmt.Errorf("the arguments must be a JSON object, not %.100s", arguments)
	}
	if text, given := opts.JSONVars[inputArgument]; given {
		if input, err = chains.DecodeJSON(text); err != nil {
			return opts, nil, fmt.Errorf("%s: %w", inputArgument, err)
		}
		if _, declared := t.graph.Var(inputArgument); !declared || t.isFixed(inputArgument) {
			delete(opts.JSONVars, inputArgument)
		}
	}
	for name := range opts.JSONVars {
		if t.isFixed(name) {
			return opts, nil, fmt.Errorf("%q was fixed when the server started: leave it out", name)
		}
	}
	return opts, input, nil
}
