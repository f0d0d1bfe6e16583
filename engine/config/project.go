package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"syscall"

	"github.com/catena/catena/schemas"
)

// LoadFor is [Folder.Load] with a trusted project's .catena/config.json laid over
// it: its settings and contexts override, and its hooks and MCP servers follow
// the user's. What [Folder.Changes] lists is left out.
func (h Folder) LoadFor(projectDir string) (*Config, error) {
	if h.at != nil && h.at.dir == projectDir {
		return h.at.settings()
	}
	return h.loadFor(projectDir)
}

func (h Folder) loadFor(projectDir string) (*Config, error) {
	config, err := h.Load()
	if err != nil {
		return nil, err
	}
	project := h.standing(projectDir)
	config.ignored = strayFiles(projectDir, project.root)
	if !project.trusted {
		return config, nil
	}
	if err := cmp.Or(project.recordErr, project.fileErr); err != nil {
		return nil, err
	}
	for key, value := range project.file.Settings {
		if key != PolicyName {
			config.Settings = config.Settings.with(key, value)
		}
	}
	if name := project.was.policyName(); name != "" {
		config.Settings = config.Settings.with(PolicyName, name)
	}
	if len(project.file.Contexts) > 0 && config.Contexts == nil {
		config.Contexts = map[string]int{}
	}
	maps.Copy(config.Contexts, project.file.Contexts)
	config.Hooks = append(config.Hooks, project.hooks()...)
	config.AddMCPServers(project.trustedOf(serverPart, project.file.MCPServers))
	config.ignored = append(config.ignored, usersOwn(project.file.Config, project.file.path, project.file.data)...)
	project.addShared(config)
	return config, nil
}

// A projectFile is a project's config.json. It is empty if there is none.
type projectFile struct {
	*Config
	path string
	data []byte
}

func (h Folder) readProjectFile(root string) (*projectFile, error) {
	file := &projectFile{Config: &Config{}, path: filepath.Join(root, ".catena", "config.json")}
	_, err := os.Lstat(file.path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || realPath(file.path) == realPath(h.Path()) {
		return file, nil
	}
	if file.data, err = readRegular(file.path); errors.Is(err, fs.ErrNotExist) || err == nil && len(file.data) == 0 {
		return file, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", file.path, err)
	}
	file.Config, err = parse(file.path, file.data)
	if err != nil && leadsAway(root, file.path) && !Resembles(schemas.Config, file.data) {
		err = Unquotable(schemas.Config, file.path)
	}
	return file, err
}

// hooks gives those that are as they were trusted. In the place of a trusted
// guard that is not, it puts a broken one, which refuses the calls that it covered.
func (s *standing) hooks() (hooks []Hook) {
	for _, hook := range s.file.Hooks {
		p := s.now.defining(part{Kind: hookPart, Digest: digestOfValue(hook)})
		if hook.Problem != nil {
			hooks = append(hooks, hook)
		} else if s.was.holds(*p) {
			hook.Dir, hook.Pin = s.realRoot, pinOf(p.Files)
			hooks = append(hooks, hook)
		}
	}
	for _, p := range s.was {
		if p.On == beforeTool && !s.now.holds(p) {
			problem := &schemas.Diagnostic{
				Pos: schemas.Pos{File: s.file.path}, Severity: schemas.Error, Hint: "run `catena trust`, or undo the change",
				Message: p.String() + " has changed or gone since the project was trusted, and `catena trust` has not accepted that",
			}
			hooks = append(hooks, Hook{On: beforeTool, Match: p.Match, Pos: problem.Pos, Problem: problem})
		}
	}
	return hooks
}

// trustedOf gives those of a file's servers that are as they were trusted.
func (s *standing) trustedOf(kind string, listed []MCPServer) (servers []MCPServer) {
	for _, server := range listed {
		p := s.now.find(func(p part) bool { return p.Kind == kind && p.Name == server.Name })
		if s.was.holds(*p) {
			server.origin = origin{home: s.home.Dir, root: s.realRoot, pin: pinOf(p.Files)}
			servers = append(servers, server)
		}
	}
	return servers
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
	if len(project.ACPAgents) > 0 {
		ignore("/acp_agents", "a project's agents are ignored, since they choose their own hosts and secrets; add one that you want with `catena agent add`")
	}
	if len(project.Projects) > 0 {
		ignore("/projects", `"projects" is ignored in a project's own file; move the values to "settings"`)
	}
	return warnings
}

// Ignored warns of the parts of a project's file that [Folder.LoadFor] left out.
func (c *Config) Ignored() schemas.Diagnostics { return c.ignored }

// skippedExtensions lists an untrusted project's settings, Lua, MCP servers, commands and skills.
func (h Folder) skippedExtensions(dir string) (skipped []string) {
	root, trusted := h.project(dir)
	if root == "" || trusted {
		return nil
	}
	if own := filepath.Join(".catena", "config.json"); hasAny(root, own) && realPath(filepath.Join(root, ".catena")) != realPath(h.Dir) {
		skipped = append(skipped, own)
	}
	if h.luaDirOf(root) != "" {
		skipped = append(skipped, filepath.Join(".catena", LuaInit))
	}
	if hasMCPFile(root) {
		skipped = append(skipped, mcpFileName)
	}
	return append(skipped, h.markdownFilesOf(root)...)
}
