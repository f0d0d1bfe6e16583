package config

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/catena/catena/schemas"
)

// strayFiles warns of what dir holds that looks like a project's servers, skills
// or commands, and is not read: its name is a near miss, or the project is at root.
func strayFiles(dir, root string) (stray schemas.Diagnostics) {
	warn := func(path, hint, why string) {
		if _, err := os.Lstat(path); err == nil {
			stray = append(stray, schemas.Diagnostic{Pos: schemas.Pos{File: path}, Severity: schemas.Warning, Message: "this is not used: " + why, Hint: hint})
		}
	}
	if !hasMCPFile(dir) {
		warn(filepath.Join(dir, "mcp.json"), "rename it, or add its servers with `catena mcp add`", "a project's servers are read from "+mcpFileName)
	}
	if root != "" && realPath(dir) == realPath(root) {
		return stray
	}
	onlyAtRoot := "only the one in " + cmp.Or(root, "a project's folder") + " is read"
	warn(filepath.Join(dir, mcpFileName), "move it there, or add its servers with `catena mcp add`", onlyAtRoot)
	if user, err := os.UserHomeDir(); err == nil && realPath(user) == realPath(dir) {
		return stray
	}
	var shared MarkdownDirs
	shared.addShared(dir)
	for _, folder := range append(shared.Skills, shared.Commands...) {
		warn(folder, "move its files there, or make this folder a project with `catena init`", onlyAtRoot)
	}
	return stray
}
