package chains

import (
	"slices"

	"github.com/catena/catena/schemas"
)

// GrantsToolset reports whether a task, however deep, offers its model a toolset.
// Like the other questions about toolsets, it goes by the name as written, and knows no alias.
func (g *Graph) GrantsToolset(name string) bool {
	return anyTask(g.Tasks, func(t *Task) bool { return t.grantsToolset(name) })
}

// UsesToolset reports whether a task, however deep, grants a toolset or calls one of its tools.
func (g *Graph) UsesToolset(name string) bool {
	return anyTask(g.Tasks, func(t *Task) bool { return t.usesToolset(name) })
}

// MayDelegateToolset reports whether a sub-agent of the chain may be offered a toolset.
// A sub-agent may be any chain, so only a task that names the toolset to leave it out keeps it from one.
func (g *Graph) MayDelegateToolset(name string) bool {
	return anyTask(g.Tasks, func(t *Task) bool { return t.usesToolset(schemas.AgentToolset) && !t.withholdsToolset(name) })
}

func (t *Task) usesToolset(name string) bool { return t.Tool.Toolset == name || t.grantsToolset(name) }

func (t *Task) grantsToolset(name string) bool {
	granted := t.Grants.Toolsets
	return (slices.Contains(granted, "*") || slices.Contains(granted, name)) && !t.withholdsToolset(name)
}

func (t *Task) withholdsToolset(name string) bool {
	return slices.Contains(t.Grants.Toolsets, "!"+name)
}
