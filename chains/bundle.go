package chains

import (
	"errors"
	"fmt"
)

// A Bundle is a chain's text with those of its named bodies and files: all it takes to compile it again.
type Bundle struct {
	Chain Source `json:"chain"`
	Links []Link `json:"links,omitempty"`
	// HasSecrets says that a variable in it is secret. In the first release's runs, "secret" had no effect.
	HasSecrets bool `json:"has_secrets,omitempty"`
}

// Bundle returns what the graph was compiled from.
func (g *Graph) Bundle() Bundle { return Bundle{g.Source, g.Links, g.hasSecrets} }

// Options has [Compile] find each named body and file in the bundle.
func (b Bundle) Options() Options {
	return Options{Resolve: b.Resolve, ReadFile: b.readFile, ignoresSecrets: !b.HasSecrets}
}

var errNotStored = errors.New("is not among those stored with the run")

// Resolve finds a named body as it was found when the bundle was made.
func (b Bundle) Resolve(name string, from Source) (Source, error) {
	return b.find("chain", linkKey{from.Name, name, false})
}

func (b Bundle) readFile(name string, from Source) (Source, error) {
	return b.find("file", linkKey{from.Name, name, true})
}

func (b Bundle) find(kind string, key linkKey) (Source, error) {
	for _, link := range b.Links {
		if key == (linkKey{link.From, link.Name, link.IsFile}) {
			return link.Source, nil
		}
	}
	return Source{}, fmt.Errorf("the %s %q %w", kind, key.name, errNotStored)
}
