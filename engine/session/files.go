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

// LoadChain finds a chain by its name or path, as [config.Folder.FindChain] does,
// and compiles it with its named bodies. The findings include the warnings;
// the error is the errors among them, or why the chain was not found.
func (h *Home) LoadChain(nameOrPath string, purpose config.Purpose, dir string) (*chains.Graph, schemas.Diagnostics, error) {
	return h.loadChain(h.config, nameOrPath, purpose, canonical(dir), func() []string { return h.configuredToolsets(dir) })
}

// loadService finds a chain that a run asks for: a hook's, a sub-agent's, or one of the engine's own.
func (s *setup) loadService(name string) (*chains.Graph, error) {
	h, dir := s.home, s.opts.Dir
	name = h.serviceChain(name, dir)
	// A model reads why a sub-agent's chain is invalid, with the lines at fault.
	if file, err := h.config.FindChain(name, config.ForRun, dir); err == nil && !file.Builtin && !isChainPath(name) {
		if !config.Resembles(schemas.Chain, file.Data) {
			return nil, config.Unquotable(schemas.Chain, file.Name)
		}
		if !h.config.IsUsers(file.Name) && canonical(file.Name) != file.Name {
			if err := s.screen.ofProject(file.Name); err != nil {
				return nil, fmt.Errorf("the chain %s is not read: %w", file.Name, err)
			}
		}
	}
	graph, _, err := h.LoadChain(name, config.ForRun, dir)
	return graph, err
}

func isChainPath(name string) bool {
	return strings.ContainsAny(name, `/\`) || strings.HasPrefix(strings.ToLower(filepath.Ext(name)), ".json")
}

// configuredToolsets leaves it to whoever needs the settings to report what is wrong with them.
func (h *Home) configuredToolsets(dir string) []string {
	settings, err := h.config.LoadFor(canonical(dir))
	if err != nil {
		return nil
	}
	return addedToolsets(settings, nil)
}

func (h *Home) loadChain(files config.Folder, nameOrPath string, purpose config.Purpose, dir string, toolsets func() []string) (*chains.Graph, schemas.Diagnostics, error) {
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
		if isChainPath(name) && !filepath.IsAbs(name) && !strings.HasPrefix(name, "~") {
			name = canonical(filepath.Join(filepath.Dir(from.Name), name))
		}
		file, err := h.config.FindChain(name, config.ForRun, dir)
		if err == nil && !config.Resembles(schemas.Chain, file.Data) {
			return chains.Source{}, fmt.Errorf(`%s is not a chain: it has no "tasks"`, file.Name)
		}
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

// findOwnPolicy returns the policy of a run, with all else that binds it, and its warnings.
func (h *Home) findOwnPolicy(files config.Folder, name, dir string) (g guard, findings schemas.Diagnostics, _ error) {
	found, err := files.FindPolicies(name, dir)
	if err != nil {
		return g, nil, err
	}
	g = guard{home: h, dir: dir}
	if !found.InForce.Builtin {
		g.file = canonical(found.InForce.Name)
	}
	if g.policy, findings = h.files.policy(found.InForce); findings.Err() != nil {
		return g, findings, findings.Err()
	}
	if found.Replaced != nil {
		// One that was trusted with a mistake in it never decided anything.
		if earlier, problems := policies.Parse(found.Replaced.Name+" (as trusted)", found.Replaced.Data); problems.Err() == nil {
			g.policy = g.policy.HeldTo(earlier)
		}
	}
	for _, file := range found.Unvetted {
		restrictions, problems := h.files.policy(file)
		if err := problems.Err(); err != nil {
			return g, nil, config.Unvetted(err)
		}
		g.policy = g.policy.RestrictedBy(restrictions)
	}
	return g, findings, nil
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

// CheckPolicy returns what would stop a session with these options from using its policy.
func (h *Home) CheckPolicy(opts Options) error {
	_, _, err := h.findPolicy(h.config, opts.Policy, canonical(opts.Dir))
	return err
}
