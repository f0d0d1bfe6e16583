package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/internal/markdown"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// sharedAgentDirs are where other programs keep agents, in a project and in the user's home folder.
func sharedAgentDirs() []string { return []string{".agents/agents", ".claude/agents"} }

// agentFolder reads no file that a link leads to outside the boundary, if there is one, and no secret.
func agentFolder(path, boundary string) markdown.Folder {
	return markdown.Folder{Path: path, Boundary: boundary, Screen: func(file string) error {
		switch target := realPath(file); {
		case boundary != "" && !isWithin(boundary, target):
			return fmt.Errorf("it leads to %s, which lies outside the project", target)
		case isLink(file) && policies.NamedLikeSecret(target):
			return fmt.Errorf("it leads to %s, which may hold secrets", target)
		}
		return nil
	}}
}

// agentFoldersOf lists a project's folders of agents, whether it is trusted or not.
func (h Folder) agentFoldersOf(root string) (folders []markdown.Folder) {
	if root == "" {
		return nil
	}
	var paths []string
	for _, own := range h.ownFolders(root) {
		paths = append(paths, filepath.Join(own, "agents"))
	}
	for _, shared := range sharedAgentDirs() {
		paths = append(paths, filepath.Join(root, shared))
	}
	boundary := LinkBoundary(realPath(root))
	for _, path := range paths {
		folders = append(folders, agentFolder(path, boundary))
	}
	return folders
}

// agentFiles lists a trusted project's agents and then the user's. A chain keeps its name
// from them: a file written for another program must not stand in for the judge, or for a review in CI.
func (h Folder) agentFiles(projectDir string) ([]markdown.AgentFile, schemas.Diagnostics) {
	var folders []markdown.Folder
	if root, trusted := h.project(projectDir); trusted {
		folders = h.agentFoldersOf(root)
	}
	for _, place := range h.usersPlaces() {
		folders = append(folders, agentFolder(filepath.Join(place, "agents"), ""))
	}
	if user, err := os.UserHomeDir(); err == nil {
		for _, shared := range sharedAgentDirs() {
			folders = append(folders, agentFolder(filepath.Join(user, shared), ""))
		}
	}
	var taken []string
	return markdown.FindAgents(folders, func(name string) string {
		if taken == nil {
			taken = h.jsonChainNames(projectDir)
		}
		switch {
		case !slices.Contains(taken, name):
			return ""
		case slices.Contains(chains.BuiltinNames(), name):
			return "a built-in chain"
		}
		return "a chain"
	})
}

// An Agent is a Markdown agent that can run.
type Agent struct{ Name, Description string }

// Agents reads the Markdown agents that are found by name. Unused names each file that
// is left out, and remarks are what else there is to say of those that can run.
func (h Folder) Agents(projectDir string) (agents []Agent, unused, remarks schemas.Diagnostics) {
	files, unused := h.agentFiles(projectDir)
	for _, file := range files {
		agent, found := file.Read()
		if agent == nil {
			unused = append(unused, found[slices.IndexFunc(found, func(d schemas.Diagnostic) bool { return d.Severity == schemas.Error })])
			continue
		}
		agents, remarks = append(agents, Agent{agent.Name, agent.Description}), append(remarks, found...)
	}
	return agents, unused, remarks
}

// IsAgentFile reports whether a path is that of a Markdown agent, and not of a chain in JSON.
func IsAgentFile(path string) bool { return strings.EqualFold(filepath.Ext(path), ".md") }

// findChainOrAgent looks for a Markdown agent where the search has no chain.
func (h Folder) findChainOrAgent(s search, nameOrPath, projectDir string) (File, error) {
	if IsAgentFile(nameOrPath) {
		path := expandTilde(nameOrPath)
		if !filepath.IsAbs(path) {
			path = filepath.Join(s.base, path)
		}
		if _, err := os.Lstat(path); err != nil {
			return File{}, s.notFound(nameOrPath, []string{path}, "")
		}
		return chainOfAgent(agentFolder("", "").AgentAt(path))
	}
	file, err := s.findGiven(nameOrPath)
	if !errors.Is(err, ErrNotFound) || !markdown.IsCommandName(nameOrPath) || strings.ContainsAny(nameOrPath, ".:") {
		return file, err
	}
	agents, _ := h.agentFiles(projectDir)
	if agent, found := agentNamed(agents, nameOrPath); found {
		return chainOfAgent(agent)
	}
	if root, trusted := h.project(projectDir); !trusted {
		for _, agent := range h.agentFilesOf(root) {
			if agent.Name == nameOrPath {
				return File{}, s.inUntrustedProject(nameOrPath, agent.Path)
			}
		}
	}
	if hint := schemas.Suggest(nameOrPath, namesOf(agents)); hint != "" {
		return File{}, s.notFound(nameOrPath, nil, hint)
	}
	return file, err
}

// agentNamed goes by the files' names, and then by those in their front matter.
func agentNamed(agents []markdown.AgentFile, name string) (markdown.AgentFile, bool) {
	i := slices.Index(namesOf(agents), name)
	if i < 0 {
		i = slices.IndexFunc(agents, func(file markdown.AgentFile) bool {
			agent, _ := file.Read()
			return agent != nil && agent.DeclaredName == name
		})
	}
	if i < 0 {
		return markdown.AgentFile{}, false
	}
	return agents[i], true
}

func namesOf(agents []markdown.AgentFile) (names []string) {
	for _, agent := range agents {
		names = append(names, agent.Name)
	}
	return names
}

func (h Folder) agentFilesOf(root string) (files []markdown.AgentFile) {
	for _, folder := range h.agentFoldersOf(root) {
		files = append(files, folder.AgentFiles()...)
	}
	return files
}

func chainOfAgent(file markdown.AgentFile) (File, error) {
	agent, found := file.Read()
	if agent == nil {
		return File{Name: file.Path}, found
	}
	return File{Name: file.Path, Data: agent.Chain(), Warnings: found}, nil
}
