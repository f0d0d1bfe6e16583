package contenox

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/catena/catena/schemas"
)

// defaultWorkspace is the one that Contenox uses where it finds no workspace.id.
const defaultWorkspace = "00000000-0000-0000-0000-000000000002"

// scopeOf returns the project that a workspace's settings belong to, or "" for
// those that apply outside any project. Only the given project's workspace can be known.
func scopeOf(workspace, project string) (scope string, known bool) {
	user, _ := os.UserHomeDir() // without one, there is no workspace of the user's
	switch workspace {
	case "", defaultWorkspace, workspaceIn(user):
		return "", true
	case workspaceIn(project):
		return project, true
	}
	return "", false
}

// workspaceIn reads a folder's workspace.id, which is JSON in Contenox 1.0 and the bare id before that.
func workspaceIn(dir string) string {
	data, err := schemas.ReadFile(filepath.Join(dir, ".contenox", "workspace.id"))
	if dir == "" || err != nil {
		return ""
	}
	var marker struct{ ID string }
	if json.Unmarshal(data, &marker) != nil {
		marker.ID = string(data)
	}
	return strings.TrimSpace(marker.ID)
}
