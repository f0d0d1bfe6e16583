package policies

import (
	"embed"
	"strings"
	"sync"

	"github.com/catena/catena/schemas"
)

//go:embed presets/*.json
var presetFiles embed.FS

var presets sync.Map // name to *Policy

// PresetNames lists the built-in policies.
func PresetNames() []string {
	entries, _ := presetFiles.ReadDir("presets") // embedded, so it is there
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".json")
	}
	return names
}

// PresetText returns the file of a built-in policy.
func PresetText(name string) ([]byte, bool) {
	text, err := presetFiles.ReadFile("presets/" + name + ".json")
	return text, err == nil
}

// Preset returns a built-in policy. Tests hold the presets to the schema, which
// spares each start the time to compile it.
func Preset(name string) (*Policy, bool) {
	if known, ok := presets.Load(name); ok {
		return known.(*Policy), true
	}
	text, ok := PresetText(name)
	if !ok {
		return nil, false
	}
	doc, found := schemas.Parse("builtin:"+name, text)
	policy, _ := compile(doc, found)
	if policy == nil {
		return nil, false
	}
	known, _ := presets.LoadOrStore(name, policy)
	return known.(*Policy), true
}

// FloorAlone returns the policy that allows whatever the floor has nothing against.
func FloorAlone() *Policy { return floorAlone() }

var floorAlone = sync.OnceValue(func() *Policy {
	policy, _ := Parse("floor", []byte(`{"default_action": "allow"}`)) // it is valid
	return policy
})
