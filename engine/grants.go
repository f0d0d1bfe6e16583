package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// An offer is the tools that a task puts before a model, under the names that
// the task granted them by, and the limits that come with them.
type offer struct {
	specs  []tools.Spec
	grants *chains.Grants
	// withNotes says that the model was given the project's notes, so those of its inner folders follow.
	withNotes bool
	// providers and models are those that the task names.
	providers, models []string
}

func (f *frame) newOffer(installed []tools.Spec, grants *chains.Grants) offer {
	o := offer{grants: grants}
	if len(grants.Toolsets) == 0 {
		return o
	}
	o.specs = make([]tools.Spec, 0, len(installed))
	for _, spec := range installed {
		name := grantedAs(grants.Toolsets, spec.Toolset, spec.Name)
		if name == "" || f.withheld(spec) || isHidden(grants.Hidden, spec.Toolset, spec.Name) {
			continue
		}
		if spec.Toolset = name; name == "acp_terminal" && spec.Name == schemas.ShellToolset {
			spec.Name = "exec"
		}
		o.specs = append(o.specs, spec)
	}
	return o
}

// grantedAs returns the toolset name under which a tool is granted, or "".
func grantedAs(granted []string, toolset, tool string) (name string) {
	all := false
	for _, entry := range granted {
		removed, isRemoval := strings.CutPrefix(entry, "!")
		switch {
		case isRemoval && schemas.ToolsetCovers(removed, toolset, tool):
			return ""
		case entry == "*":
			all = true
		case name == "" && schemas.ToolsetCovers(entry, toolset, tool):
			name = entry
		}
	}
	if name == "" && all {
		return toolset
	}
	return name
}

func isHidden(hidden []string, toolset, tool string) bool {
	if slices.Contains(hidden, toolset+".*") && !slices.Contains(hidden, "!"+toolset+"."+tool) {
		return true
	}
	return slices.ContainsFunc(hidden, func(name string) bool {
		return name == tool || namesTool(name, ".", toolset, tool)
	})
}

// namesTool reports whether name is a toolset and a tool, parted by one of the
// separators, that stand for the given canonical ones.
func namesTool(name, separators, toolset, tool string) bool {
	for i := range len(name) {
		if strings.IndexByte(separators, name[i]) < 0 {
			continue
		}
		if set, bare := schemas.CanonicalTool(name[:i], name[i+1:]); set == toolset && bare == tool {
			return true
		}
	}
	return false
}

// find resolves the name that a model used: the offered one, an alias that its
// prompt taught it, or a bare name that only one tool has.
func (o offer) find(name string) (tools.Spec, bool) {
	var bare []tools.Spec
	for _, spec := range o.specs {
		toolset, tool := schemas.CanonicalTool(spec.Toolset, spec.Name)
		if namesTool(name, "._", toolset, tool) {
			return spec, true
		}
		if name == spec.Name || name == tool {
			bare = append(bare, spec)
		}
	}
	if len(bare) == 1 {
		return bare[0], true
	}
	return tools.Spec{}, false
}

func (o offer) forModel() []llm.Tool {
	list := make([]llm.Tool, len(o.specs))
	for i, spec := range o.specs {
		list[i] = llm.Tool{Name: spec.Toolset + "." + spec.Name, Description: spec.Description, Parameters: spec.Parameters}
	}
	return list
}

func (o offer) byToolset() map[string][]string {
	names := map[string][]string{}
	for _, spec := range o.specs {
		names[spec.Toolset] = append(names[spec.Toolset], spec.Name)
	}
	return names
}

// limitsFor collects what the tools_policies of these tasks say about a toolset, by any of its names.
func limitsFor(toolset string, grants ...*chains.Grants) (limits []tools.Limits) {
	toolset = schemas.CanonicalToolset(toolset)
	for _, g := range grants {
		if g == nil || len(g.Limits) == 0 {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(g.Limits)) {
			if schemas.CanonicalToolset(name) == toolset {
				limits = append(limits, g.Limits[name])
			}
		}
	}
	return limits
}
