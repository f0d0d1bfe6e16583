package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// A Purpose is what a chain is wanted for. Each has its own default.
type Purpose string

// The purposes.
const (
	ForRun    Purpose = "run"
	ForChat   Purpose = "chat"
	ForEditor Purpose = "editor"
)

// defaultFiles are Contenox's names for a purpose's chain: 0.19's, then 1.0's.
func (p Purpose) defaultFiles() []string {
	switch p {
	case ForChat:
		return []string{"default-chain.json", "chain-agent-chat.json"}
	case ForEditor:
		return []string{"default-acp-chain.json", "chain-agent-acp.json"}
	}
	return []string{"default-run-chain.json"}
}

// FindChain finds a chain by its name or path; a relative path starts from
// projectDir. "" asks for the purpose's default: what the environment (for an
// editor) or default-chain (for chat) names, else a default file, else the
// built-in agent. A chain that was named and is missing is [ErrNotFound].
func (h Folder) FindChain(nameOrPath string, purpose Purpose, projectDir string) (File, error) {
	s := search{
		kind: schemas.Chain, base: projectDir, patterns: chainPatterns(),
		builtin: builtinChain, builtinNames: chains.BuiltinNames,
	}
	s.places, s.untrusted = h.places(projectDir)
	if nameOrPath != "" {
		return h.findChainOrAgent(s, nameOrPath, projectDir)
	}
	switch purpose {
	case ForEditor:
		for _, variable := range []string{"CATENA_ACP_CHAIN_PATH", "CONTENOX_ACP_CHAIN_PATH"} {
			if path := os.Getenv(variable); path != "" {
				file, err := h.findChainOrAgent(s, path, projectDir)
				return file, namedBy(err, "it is named by "+variable)
			}
		}
	case ForChat:
		if file, isSet, err := h.findSetting(s, DefaultChain, projectDir); isSet {
			return file, err
		}
	}
	if file, found, err := s.first(s.inPlaces(purpose.defaultFiles()...)); found {
		return file, err
	}
	return s.find("builtin:agent")
}

// ChainNames lists the chains that [Folder.FindChain] finds by name, in alphabetical order.
func (h Folder) ChainNames(projectDir string) []string {
	agents, _ := h.agentFiles(projectDir)
	return slices.Sorted(slices.Values(append(h.jsonChainNames(projectDir), namesOf(agents)...)))
}

// A NamedChain is what [Folder.FindChain] gives for a name.
type NamedChain struct {
	Name string
	File File
	Err  error
}

// Chains finds each of [Folder.ChainNames], with one walk of the agents' folders.
func (h Folder) Chains(projectDir string) (named []NamedChain) {
	for _, name := range h.jsonChainNames(projectDir) {
		file, err := h.FindChain(name, ForRun, projectDir)
		named = append(named, NamedChain{name, file, err})
	}
	agents, _ := h.agentFiles(projectDir)
	for _, agent := range agents {
		file, err := chainOfAgent(agent)
		named = append(named, NamedChain{agent.Name, file, err})
	}
	slices.SortFunc(named, func(a, b NamedChain) int { return strings.Compare(a.Name, b.Name) })
	return named
}

func (h Folder) jsonChainNames(projectDir string) []string {
	s := search{patterns: chainPatterns(), builtinNames: chains.BuiltinNames}
	s.places, _ = h.places(projectDir)
	names := slices.DeleteFunc(s.names(), func(name string) bool {
		return strings.HasSuffix(name, ".test") || strings.HasSuffix(name, ".schema") || strings.HasPrefix(name, "hitl-policy-")
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// PolicyNames lists the policies that [Folder.FindPolicy] finds by name, in alphabetical order.
func (h Folder) PolicyNames(projectDir string) []string {
	s := search{patterns: []string{"hitl-policy-*.json"}, builtinNames: policies.PresetNames}
	s.places, _ = h.places(projectDir)
	return slices.Compact(slices.Sorted(slices.Values(s.names())))
}

// ChainDir is where a new chain is found by name: in the project if that is trusted, else in the home.
func (h Folder) ChainDir(projectDir string) string {
	places, _ := h.places(projectDir)
	return filepath.Join(places[0], "chains")
}

func chainPatterns() []string { return []string{"*.json", "chains/*.json"} }

func builtinChain(name string) ([]byte, bool) {
	source, ok := chains.Builtin(name)
	return []byte(source.Text), ok
}

// findGiven also knows a preset by the name of Contenox's file for it.
func (s search) findGiven(nameOrPath string) (File, error) {
	file, err := s.find(nameOrPath)
	name, isFileName := strings.CutPrefix(nameOrPath, "hitl-policy-")
	if errors.Is(err, ErrNotFound) && s.kind == schemas.Policy && isFileName && filepath.Base(name) == name {
		return s.byName(strings.TrimSuffix(name, ".json"))
	}
	return file, err
}

// findSetting finds the file that a setting names. Settings that cannot be read count as set.
func (h Folder) findSetting(s search, key, projectDir string) (file File, isSet bool, err error) {
	config, err := h.LoadFor(projectDir)
	if err != nil {
		return File{}, true, err
	}
	name, owner := config.lookup(key, projectDir)
	if name == "" {
		return File{}, false, nil
	}
	// A relative path means the same in every folder that the setting reaches.
	if s.base = owner; owner == "" {
		s.base = s.places[0]
	}
	if s.kind == schemas.Chain {
		file, err = h.findChainOrAgent(s, name, projectDir)
	} else {
		file, err = s.findGiven(name)
	}
	return file, true, namedBySetting(err, key)
}

func namedBySetting(err error, key string) error {
	return namedBy(err, fmt.Sprintf("it is named by a setting, which `catena config set %s NAME` changes", key))
}

func namedBy(err error, origin string) error {
	if errors.Is(err, ErrNotFound) {
		return fmt.Errorf("%w\n%s", err, origin)
	}
	return err
}
