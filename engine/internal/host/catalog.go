package host

import (
	"fmt"
	"slices"

	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// A Catalog is the installed tools.
type Catalog struct {
	Specs []tools.Spec
	tools map[[2]string]tools.Tool
	// unavailable says why a server's catalog is empty.
	unavailable error
}

// NewCatalog lists tools in the order in which models are offered them.
func NewCatalog(installed ...[]tools.Tool) *Catalog {
	c := &Catalog{tools: map[[2]string]tools.Tool{}}
	for _, tool := range slices.Concat(installed...) {
		spec := tool.Spec()
		c.Specs = append(c.Specs, spec)
		c.tools[[2]string{spec.Toolset, spec.Name}] = tool
	}
	return c
}

func (c *Catalog) find(call tools.Call) (tools.Tool, error) {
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
