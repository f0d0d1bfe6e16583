package session

import (
	"fmt"
	"path/filepath"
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
	chains       cache[*chains.Graph]
	policies     cache[*policies.Policy]
	descriptions cache[string] // of chains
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

type resolver = func(name string, from chains.Source) (chains.Source, error)

func (f *compiledFiles) chain(source chains.Source, resolve resolver, toolsets ...string) (*chains.Graph, schemas.Diagnostics, error) {
	linksHold := func(graph *chains.Graph) bool {
		return !slices.ContainsFunc(graph.Links, func(link chains.Link) bool {
			now, err := resolve(link.Name, chains.Source{Name: link.From})
			return err != nil || now != link.Source
		})
	}
	graph, findings := f.chains.get(source.Name+"\x00"+strings.Join(toolsets, " "), source.Text, linksHold, func() (*chains.Graph, schemas.Diagnostics) {
		return chains.Compile(source, chains.Options{Resolve: resolve, Toolsets: toolsets})
	})
	return graph, findings, findings.Err()
}

// LoadChain finds a chain by its name or path, as [config.Home.FindChain] does,
// and compiles it with its named bodies. The findings include the warnings;
// the error is the errors among them, or why the chain was not found.
func (h *Home) LoadChain(nameOrPath string, purpose config.Purpose, dir string) (*chains.Graph, schemas.Diagnostics, error) {
	return h.loadChain(h.config, nameOrPath, purpose, canonical(dir), func() []string { return h.configuredToolsets(dir) })
}

// loadService finds a chain that a run asks for by name.
func (h *Home) loadService(name, dir string) (*chains.Graph, error) {
	graph, _, err := h.LoadChain(h.serviceChain(name, dir), config.ForRun, dir)
	return graph, err
}

// configuredToolsets leaves it to whoever needs the settings to report what is wrong with them.
func (h *Home) configuredToolsets(dir string) []string {
	settings, err := h.config.LoadFor(canonical(dir))
	if err != nil {
		return nil
	}
	return addedToolsets(settings, nil)
}

func (h *Home) loadChain(files config.Home, nameOrPath string, purpose config.Purpose, dir string, toolsets func() []string) (*chains.Graph, schemas.Diagnostics, error) {
	file, err := files.FindChain(nameOrPath, purpose, dir)
	if err != nil {
		return nil, nil, err
	}
	if file.Builtin {
		if graph, ok := chains.CompileBuiltin(file.Name); ok && len(graph.Links) == 0 {
			return graph, nil, nil
		}
	}
	return h.compileChain(sourceOf(file), dir, toolsets())
}

// CompileChain is [Home.LoadChain] for a chain that has been read.
func (h *Home) CompileChain(source chains.Source, dir string) (*chains.Graph, schemas.Diagnostics, error) {
	return h.compileChain(source, dir, h.configuredToolsets(dir))
}

func (h *Home) compileChain(source chains.Source, dir string, toolsets []string) (*chains.Graph, schemas.Diagnostics, error) {
	return h.files.chain(source, func(name string, from chains.Source) (chains.Source, error) {
		isPath := strings.ContainsAny(name, `/\`) || strings.HasPrefix(strings.ToLower(filepath.Ext(name)), ".json")
		if isPath && !filepath.IsAbs(name) && !strings.HasPrefix(name, "~") {
			name = canonical(filepath.Join(filepath.Dir(from.Name), name))
		}
		file, err := h.config.FindChain(name, config.ForRun, dir)
		return sourceOf(file), err
	}, toolsets...)
}

func sourceOf(file config.File) chains.Source {
	if source, ok := chains.Builtin(file.Name); ok && file.Builtin {
		return source
	}
	return chains.Source{Name: file.Name, Text: string(file.Data)}
}

// storedChain compiles a run's own copy of its chain.
func (h *Home) storedChain(p plan) (*chains.Graph, schemas.Diagnostics, error) {
	if name, ok := strings.CutPrefix(p.Chain.Name, "builtin:"); ok {
		if graph, ok := chains.CompileBuiltin(name); ok && graph.Source == p.Chain && len(graph.Links) == 0 {
			return graph, nil, nil
		}
	}
	return h.files.chain(p.Chain, p.Resolve)
}

// findPolicy returns a policy and its warnings.
func (h *Home) findPolicy(files config.Home, name, dir string) (g guard, findings schemas.Diagnostics, _ error) {
	file, err := files.FindPolicy(name, dir)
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
	g.policy, findings = h.files.policies.get(file.Name, string(file.Data), nil, func() (*policies.Policy, schemas.Diagnostics) {
		return policies.Parse(file.Name, file.Data)
	})
	return g, findings, findings.Err()
}
