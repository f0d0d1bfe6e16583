package effects

import (
	"slices"
	"strings"
	"sync"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// compiledFiles spares each turn the compiling of files that have not changed.
type compiledFiles struct {
	chains chainCache
	// stored are apart, since a run that was stored with no files may take {"file": …} for a schema itself.
	stored chainCache
	// storedWithSecrets are apart from those, in which the same text may have no secret variable.
	storedWithSecrets chainCache
	policies          cache[*policies.Policy]
	descriptions      cache[string] // of chains
}

type cache[T any] struct {
	mu     sync.Mutex
	byName map[string]compiled[T]
}

type compiled[T any] struct {
	text     string
	value    T
	findings schemas.Diagnostics
}

// get compiles a text unless it did so last time, without errors, and the result is still fresh.
func (c *cache[T]) get(name, text string, fresh func(T) bool, compile func() (T, schemas.Diagnostics)) (T, schemas.Diagnostics) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known, ok := c.byName[name]
	if !ok || known.text != text || known.findings.Err() != nil || fresh != nil && !fresh(known.value) {
		known.text = text
		known.value, known.findings = compile()
		if c.byName == nil {
			c.byName = map[string]compiled[T]{}
		}
		c.byName[name] = known
	}
	return known.value, known.findings
}

type chainCache struct{ cache[*chains.Graph] }

func (c *chainCache) chain(source chains.Source, opts chains.Options) (*chains.Graph, schemas.Diagnostics, error) {
	linksHold := func(graph *chains.Graph) bool {
		return !slices.ContainsFunc(graph.Links, func(link chains.Link) bool {
			find := opts.Resolve
			if link.IsFile {
				find = opts.ReadFile
			}
			now, err := find(link.Name, chains.Source{Name: link.From})
			return err != nil || now != link.Source
		})
	}
	graph, findings := c.get(source.Name+"\x00"+strings.Join(opts.Toolsets, " "), source.Text, linksHold, func() (*chains.Graph, schemas.Diagnostics) {
		return chains.Compile(source, opts)
	})
	return graph, findings, findings.Err()
}

func (f *compiledFiles) policy(file config.File) (*policies.Policy, schemas.Diagnostics) {
	if file.Builtin {
		if preset, ok := policies.Preset(file.Name); ok {
			return preset, nil
		}
	}
	return f.policies.get(file.Name, string(file.Data), nil, func() (*policies.Policy, schemas.Diagnostics) {
		return policies.Parse(file.Name, file.Data)
	})
}
