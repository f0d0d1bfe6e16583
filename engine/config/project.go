package config

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/catena/catena/schemas"
)

// LoadFor is [Home.Load] with a trusted project's .catena/config.json laid over
// it: its settings and contexts override, and its hooks and MCP servers follow the user's.
func (h Home) LoadFor(projectDir string) (*Config, error) {
	if h.at != nil && h.at.dir == projectDir {
		return h.at.settings()
	}
	return h.loadFor(projectDir)
}

func (h Home) loadFor(projectDir string) (*Config, error) {
	config, err := h.Load()
	root, trusted := h.project(projectDir)
	if err != nil || !trusted {
		return config, err
	}
	path := filepath.Join(root, ".catena", "config.json")
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) ||
		realPath(path) == realPath(h.Path()) {
		return config, nil
	}
	data, err := readOptional(path)
	if err != nil {
		return nil, err
	}
	project, err := parse(path, data)
	if err != nil {
		return nil, err
	}
	for key, value := range project.Settings {
		config.Settings = config.Settings.with(key, value)
	}
	if config.Contexts == nil {
		config.Contexts = map[string]int{}
	}
	maps.Copy(config.Contexts, project.Contexts)
	config.Hooks = append(config.Hooks, project.Hooks...)
	config.AddMCPServers(project.MCPServers)
	config.ignored = usersOwn(project, path, data)
	return config, nil
}

// usersOwn warns of what no project may set. A backend of its choosing would
// be sent the user's keys, or any variable of their environment.
func usersOwn(project *Config, path string, data []byte) (warnings schemas.Diagnostics) {
	ignore := func(pointer, message string) {
		doc, _ := schemas.Parse(path, data) // it has parsed before
		warnings = append(warnings, doc.Warnf(pointer, "", "%s", message))
	}
	if len(project.Backends) > 0 {
		ignore("/backends", "a project's backends are ignored, since they would receive your keys; add one that you want with `catena backend add`")
	}
	if len(project.Projects) > 0 {
		ignore("/projects", `"projects" is ignored in a project's own file; move the values to "settings"`)
	}
	return warnings
}

// Ignored warns of the parts of a project's file that [Home.LoadFor] left out.
func (c *Config) Ignored() schemas.Diagnostics { return c.ignored }

// sharedSkillDirs are where other agents keep a project's skills.
func sharedSkillDirs() []string { return []string{".agents/skills", ".claude/skills"} }

func hasSharedSkills(dir string) bool {
	return slices.ContainsFunc(sharedSkillDirs(), func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

// MarkdownDirs lists the folders that may hold skills and Markdown commands,
// a trusted project's before the home's. They need not exist.
func (h Home) MarkdownDirs(projectDir string) (skills, commands []string) {
	if root, trusted := h.project(projectDir); trusted {
		skills, commands = []string{filepath.Join(root, ".catena", "skills")}, []string{filepath.Join(root, ".catena", "commands")}
		for _, name := range sharedSkillDirs() {
			skills = append(skills, filepath.Join(root, name))
		}
	}
	return append(skills, filepath.Join(h.Dir, "skills")), append(commands, filepath.Join(h.Dir, "commands"))
}

// skippedExtensions lists an untrusted project's settings, commands and skills.
func (h Home) skippedExtensions(dir string) (skipped []string) {
	root, trusted := h.project(dir)
	if root == "" || trusted {
		return nil
	}
	var patterns []string
	if realPath(filepath.Join(root, ".catena")) != realPath(h.Dir) {
		patterns = []string{".catena/config.json", ".catena/commands/*.md", ".catena/commands/*/*.md", ".catena/skills/*/SKILL.md"}
	}
	for _, name := range sharedSkillDirs() {
		patterns = append(patterns, name+"/*/SKILL.md")
	}
	for _, pattern := range patterns {
		files, _ := fs.Glob(os.DirFS(root), pattern) // the patterns are valid
		for _, file := range files {
			skipped = append(skipped, filepath.FromSlash(file))
		}
	}
	return skipped
}
