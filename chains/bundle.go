package chains

import "fmt"

// A Bundle is a chain's text with those of its named bodies: all it takes to compile it again.
type Bundle struct {
	Chain Source `json:"chain"`
	Links []Link `json:"links,omitempty"`
}

// Bundle returns what the graph was compiled from.
func (g *Graph) Bundle() Bundle { return Bundle{g.Source, g.Links} }

// Resolve finds a named body as it was found when the bundle was made.
func (b Bundle) Resolve(name string, from Source) (Source, error) {
	for _, link := range b.Links {
		if link.Name == name && link.From == from.Name {
			return link.Source, nil
		}
	}
	return Source{}, fmt.Errorf("the chain %q is not among those stored with the run", name)
}
