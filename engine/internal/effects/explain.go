package effects

import (
	"fmt"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// An Explanation is what the gate would say about a call, and why.
type Explanation struct {
	Verdict  engine.Verdict      `json:"verdict"`
	Parts    []policies.Part     `json:"parts"`
	Warnings schemas.Diagnostics `json:"warnings,omitempty"`
}

// Explain judges a model's call without making it, so a URL counts as composed.
// The tool is "toolset.tool", or a bare name that only one tool has.
func (r *Resources) Explain(policy, dir string, mode Mode, tool string, args []byte) (e Explanation, err error) {
	s := &Setup{opts: Options{Dir: Canonical(dir)}, catalog: builtinTools()}
	if s.guard, e.Warnings, err = r.findPolicy(r.home, policy, s.opts.Dir); err != nil {
		return Explanation{}, err
	}
	call := tools.Call{Args: args}
	if call.Toolset, call.Tool, err = splitToolName(tool, s.catalog.Specs); err != nil {
		return Explanation{}, err
	}
	e.Verdict, e.Parts, err = s.Effects(Wiring{Mode: func() Mode { return mode }}).Explain(call)
	return e, err
}

func splitToolName(name string, installed []tools.Spec) (toolset, tool string, err error) {
	if toolset, tool, ok := strings.Cut(name, "."); ok {
		return toolset, tool, nil
	}
	var names []string
	for _, spec := range installed {
		if _, bare := schemas.CanonicalTool(name, name); spec.Name == bare {
			return spec.Toolset, spec.Name, nil
		}
		names = append(names, spec.Name)
	}
	return "", "", fmt.Errorf("tool %q %w: write it as toolset.tool %s", name, journal.ErrNotFound, schemas.Suggest(name, names))
}
