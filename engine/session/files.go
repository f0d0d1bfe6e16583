package session

import (
	"fmt"
	"sync"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// compiledFiles spares each turn the compiling of files that have not changed.
type compiledFiles struct {
	chains   cache[*chains.Graph]
	policies cache[*policies.Policy]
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

func (c *cache[T]) get(name, text string, compile func() (T, schemas.Diagnostics)) (T, schemas.Diagnostics) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known, ok := c.byName[name]
	if !ok || known.text != text {
		known.text = text
		known.value, known.findings = compile()
		if c.byName == nil {
			c.byName = map[string]compiled[T]{}
		}
		c.byName[name] = known
	}
	return known.value, known.findings
}

func (f *compiledFiles) chain(source chains.Source) (*chains.Graph, schemas.Diagnostics) {
	return f.chains.get(source.Name, source.Text, func() (*chains.Graph, schemas.Diagnostics) {
		return chains.Compile(source, chains.Options{})
	})
}

// findChain returns a chain's graph and its warnings.
func (h *Home) findChain(name string, purpose config.Purpose, dir string) (*chains.Graph, schemas.Diagnostics, error) {
	file, err := h.config.FindChain(name, purpose, dir)
	if err != nil {
		return nil, nil, err
	}
	if file.Builtin {
		if graph, ok := chains.CompileBuiltin(file.Name); ok {
			return graph, nil, nil
		}
		return nil, nil, fmt.Errorf("built-in chain %q: %w", file.Name, config.ErrNotFound)
	}
	graph, findings := h.files.chain(chains.Source{Name: file.Name, Text: string(file.Data)})
	return graph, findings, findings.Err()
}

// findPolicy returns a policy and its warnings.
func (h *Home) findPolicy(name, dir string) (g guard, findings schemas.Diagnostics, _ error) {
	file, err := h.config.FindPolicy(name, dir)
	if err != nil {
		return g, nil, err
	}
	g = guard{home: h, dir: dir}
	if file.Builtin {
		var ok bool
		if g.policy, ok = policies.Preset(file.Name); !ok {
			err = fmt.Errorf("built-in policy %q: %w", file.Name, config.ErrNotFound)
		}
		return g, nil, err
	}
	g.file = canonical(file.Name)
	g.policy, findings = h.files.policies.get(file.Name, string(file.Data), func() (*policies.Policy, schemas.Diagnostics) {
		return policies.Parse(file.Name, file.Data)
	})
	return g, findings, findings.Err()
}
