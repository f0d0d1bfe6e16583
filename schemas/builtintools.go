package schemas

import (
	_ "embed"
	"encoding/json"
	"sync"
)

// A BuiltinToolset is the names that a chain may use with one of Catena's own
// toolsets. A test beside the toolsets holds them to it.
type BuiltinToolset struct {
	// Name is the canonical one.
	Name string `json:"name"`
	// Tools gives each tool's arguments, those that no model is told of included.
	Tools map[string][]string `json:"tools"`
	// Limits are the keys of tools_policies, among them Contenox's for what Catena does not have.
	Limits []string `json:"limits"`
}

//go:embed toolsets.json
var toolsetsText []byte

var builtinToolsets = sync.OnceValue(func() (toolsets []BuiltinToolset) {
	if err := json.Unmarshal(toolsetsText, &toolsets); err != nil {
		panic("toolsets.json: " + err.Error())
	}
	return toolsets
})

// BuiltinToolsets lists the built-in toolsets. Callers share the list, and must not change it.
func BuiltinToolsets() []BuiltinToolset { return builtinToolsets() }

// FindToolset gives the built-in toolset that has this name or alias.
func FindToolset(name string) (_ BuiltinToolset, found bool) {
	name = CanonicalToolset(name)
	for _, toolset := range builtinToolsets() {
		if toolset.Name == name {
			return toolset, true
		}
	}
	return BuiltinToolset{}, false
}
