package effects

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/catena/catena/engine/internal/toolsets"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

var builtinTools = sync.OnceValue(func() *catalog { return newCatalog(toolsets.Builtin()) })

// A catalog is the installed tools.
type catalog struct {
	Specs []tools.Spec
	tools map[[2]string]tools.Tool
	// unavailable says why a server's catalog is empty.
	unavailable error
}

// newCatalog lists tools in the order in which models are offered them.
func newCatalog(installed ...[]tools.Tool) *catalog {
	c := &catalog{tools: map[[2]string]tools.Tool{}}
	for _, tool := range slices.Concat(installed...) {
		spec := tool.Spec()
		c.Specs = append(c.Specs, spec)
		c.tools[[2]string{spec.Toolset, spec.Name}] = tool
	}
	return c
}

func (c *catalog) find(call tools.Call) (tools.Tool, error) {
	toolset, name := schemas.CanonicalTool(call.Toolset, call.Tool)
	if tool := c.tools[[2]string{toolset, name}]; tool != nil {
		return tool, nil
	}
	if c.unavailable != nil {
		return nil, c.unavailable
	}
	var siblings []string
	for _, spec := range c.Specs {
		if spec.Toolset == toolset {
			siblings = append(siblings, spec.Name)
		}
	}
	if siblings == nil {
		return nil, fmt.Errorf("the toolset %q is not installed", call.Toolset)
	}
	return nil, fmt.Errorf("the toolset %q has no tool %q; set tool_name to one of %v", call.Toolset, call.Tool, siblings)
}

// toolFor gives the tool that describes and makes a call.
func (t *toolbox) toolFor(call tools.Call) (tool tools.Tool, err error) {
	if call.Toolset == schemas.ACPAgentToolset || call.Toolset == schemas.ACPOtherToolset {
		tool = outsideTool{call.Toolset, call.Tool, t.Settings}
	} else if tool, err = t.find(call); err != nil {
		return nil, err
	}
	if t.StandIn != nil {
		return standInTool{tool, *t.StandIn}, nil
	}
	return t.keyed(tool, call)
}

// reaching returns the toolbox for one call: for a server's toolset, one that has that server's tools.
func (t *toolbox) reaching(ctx context.Context, call tools.Call) *toolbox {
	served, err := Served(ctx, t.Servers, call.Toolset)
	if served == nil && err == nil {
		return t
	}
	reaching := *t
	reaching.catalog = newCatalog(served)
	reaching.unavailable = err
	return &reaching
}
