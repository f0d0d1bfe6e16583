package effects

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/schemas"
)

// ContenoxCompactChain is Contenox's name for the summarising chain.
const ContenoxCompactChain = "chain-compact"

// LoadChain finds a chain by its name or path, as [config.Folder.FindChain] does,
// and compiles it with its named bodies. The findings include the warnings;
// the error is the errors among them, or why the chain was not found.
func (r *Resources) LoadChain(nameOrPath string, purpose config.Purpose, dir string) (*chains.Graph, schemas.Diagnostics, error) {
	return r.loadChain(r.home, nameOrPath, purpose, Canonical(dir), func() []string { return r.configuredToolsets(dir) })
}

func (s *Setup) load(name string) (*chains.Graph, error) {
	r, dir := s.resources, s.opts.Dir
	name = r.ServiceChain(name, dir)
	// A model reads why a sub-agent's chain is invalid, with the lines at fault.
	if file, err := r.home.FindChain(name, config.ForRun, dir); err == nil && !file.Builtin && !isChainPath(name) {
		if !config.Resembles(schemas.Chain, file.Data) {
			return nil, config.Unquotable(schemas.Chain, file.Name)
		}
		if !r.home.IsUsers(file.Name) && Canonical(file.Name) != file.Name {
			if err := s.screen.ofProject(file.Name); err != nil {
				return nil, fmt.Errorf("the chain %s is not read: %w", file.Name, err)
			}
		}
	}
	graph, found, err := r.LoadChain(name, config.ForRun, dir)
	if err := s.screenFiles(graph, found); err != nil {
		return nil, err
	}
	if err == nil && len(graph.Secrets()) > 0 {
		return nil, fmt.Errorf("the chain %s has secret variables, which no sub-agent or hook is given: run it as a body", graph.Source.Name)
	}
	return graph, err
}

// ServiceChain gives the name under which to look for a chain that the engine asks for.
func (r *Resources) ServiceChain(name, dir string) string {
	if name == engine.CompactChain && slices.Contains(r.home.ChainNames(dir), ContenoxCompactChain) {
		if own, err := r.home.FindChain(name, config.ForRun, dir); err == nil && own.Builtin {
			return ContenoxCompactChain
		}
	}
	return name
}

func isChainPath(name string) bool {
	return strings.ContainsAny(name, `/\`) || strings.HasPrefix(strings.ToLower(filepath.Ext(name)), ".json") || schemas.NamedLikeYAML(name)
}

// configuredToolsets leaves it to whoever needs the settings to report what is wrong with them.
func (r *Resources) configuredToolsets(dir string) []string {
	settings, err := r.home.LoadFor(Canonical(dir))
	if err != nil {
		return nil
	}
	return addedToolsets(settings, nil)
}

func (r *Resources) loadChain(files config.Folder, nameOrPath string, purpose config.Purpose, dir string, toolsets func() []string) (*chains.Graph, schemas.Diagnostics, error) {
	file, err := files.FindChain(nameOrPath, purpose, dir)
	if err != nil {
		return nil, nil, err
	}
	return r.loadFile(file, dir, toolsets)
}

// LoadNamed is [Resources.LoadChain] for a chain that has been looked for.
func (r *Resources) LoadNamed(named config.NamedChain, dir string) (*chains.Graph, error) {
	if named.Err != nil {
		return nil, named.Err
	}
	graph, _, err := r.loadFile(named.File, dir, func() []string { return r.configuredToolsets(dir) })
	return graph, err
}

func (r *Resources) loadFile(file config.File, dir string, toolsets func() []string) (*chains.Graph, schemas.Diagnostics, error) {
	if file.Builtin {
		if graph, ok := chains.CompileBuiltin(file.Name); ok && len(chains.NamedChains(graph.Tasks...)) == 0 {
			return graph, nil, nil
		}
	}
	graph, found, err := r.compileChain(sourceOf(file), dir, toolsets())
	return graph, slices.Concat(file.Warnings, found), err
}

// CompileChain is [Resources.LoadChain] for a chain that has been read.
func (r *Resources) CompileChain(source chains.Source, dir string) (*chains.Graph, schemas.Diagnostics, error) {
	return r.compileChain(source, dir, r.configuredToolsets(dir))
}

func (r *Resources) compileChain(source chains.Source, dir string, toolsets []string) (*chains.Graph, schemas.Diagnostics, error) {
	resolve := func(name string, from chains.Source) (chains.Source, error) {
		if isChainPath(name) && !filepath.IsAbs(name) && !strings.HasPrefix(name, "~") {
			name = Canonical(filepath.Join(filepath.Dir(from.Name), name))
		}
		file, err := r.home.FindChain(name, config.ForRun, dir)
		if err == nil && schemas.NamedLikeYAML(file.Name) && !config.Resembles(schemas.Chain, file.Data) {
			notJSON := schemas.NotJSON(file.Name)
			return chains.Source{}, fmt.Errorf("%s: %s\n%s", file.Name, notJSON.Message, notJSON.Hint)
		}
		if err == nil && !config.Resembles(schemas.Chain, file.Data) {
			return chains.Source{}, fmt.Errorf(`%s is not a chain: it has no "tasks"`, file.Name)
		}
		return sourceOf(file), err
	}
	readFile := func(name string, from chains.Source) (chains.Source, error) { return r.readChainFile(name, from, dir) }
	graph, found, err := r.files.chains.chain(source, chains.Options{Resolve: resolve, ReadFile: readFile, Toolsets: toolsets})
	if config.IsAgentFile(source.Name) {
		found = withoutAgentLines(found, source.Name)
		err = found.Err()
	}
	return graph, found, err
}

// withoutAgentLines has findings name only the file of a Markdown agent: their lines are those of the chain that it stands for.
func withoutAgentLines(found schemas.Diagnostics, agent string) schemas.Diagnostics {
	found = slices.Clone(found)
	for i, finding := range found {
		if finding.File == agent {
			found[i].Pos, found[i].Source = schemas.Pos{File: finding.File}, ""
		}
	}
	return found
}

func sourceOf(file config.File) chains.Source {
	if source, ok := chains.Builtin(file.Name); ok && file.Builtin {
		return source
	}
	data := file.Data
	// A run stores its chain in JSON, which cannot hold UTF-16. What does not decode is left for the compiler to report.
	if !utf8.Valid(data) && len(data) <= schemas.MaxFileBytes {
		if decoded, err := schemas.DecodeText(data); err == nil {
			data = decoded
		}
	}
	return chains.Source{Name: file.Name, Text: string(data)}
}

// StoredChain compiles a run's own copy of its chain.
func (r *Resources) StoredChain(stored chains.Bundle) (*chains.Graph, schemas.Diagnostics, error) {
	if name, ok := strings.CutPrefix(stored.Chain.Name, "builtin:"); ok {
		if graph, ok := chains.CompileBuiltin(name); ok && graph.Source == stored.Chain && slices.Equal(graph.Links, stored.Links) {
			return graph, nil, nil
		}
	}
	if stored.HasSecrets {
		return r.files.storedWithSecrets.chain(stored.Chain, stored.Options())
	}
	return r.files.stored.chain(stored.Chain, stored.Options())
}

// DescribeChain reads a chain's description. Running the chain reports what is wrong with it.
func (r *Resources) DescribeChain(file config.File) string {
	description, _ := r.files.descriptions.get(file.Name, string(file.Data), nil, func() (string, schemas.Diagnostics) {
		var about struct{ Description string }
		if json.Unmarshal(file.Data, &about) != nil { // it may have comments, lines, or another encoding
			if doc, _ := schemas.Parse(file.Name, file.Data); doc != nil {
				doc.JoinLines("/description")
				_ = doc.Decode(&about)
			}
		}
		return about.Description, nil
	})
	return description
}
