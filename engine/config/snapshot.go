package config

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// A snapshot holds what every look-up for one project starts by finding out.
type snapshot struct {
	dir      string
	project  func() (root string, trusted bool)
	standing func() *standing
	settings func() (*Config, error)
}

// At returns a Folder that reads the settings, and finds and checks the project
// of projectDir, only once. Use it for look-ups that belong together, such as
// those of one turn, and do not change the Config that it gives.
func (h Folder) At(projectDir string) Folder {
	if h.at != nil && h.at.dir == projectDir {
		return h
	}
	fresh := Folder{Dir: h.Dir}
	h.at = &snapshot{
		dir:     projectDir,
		project: sync.OnceValues(func() (string, bool) { return fresh.project(projectDir) }),
	}
	h.at.standing = sync.OnceValue(func() *standing { return h.findStanding(projectDir) })
	h.at.settings = sync.OnceValues(func() (*Config, error) { return h.loadFor(projectDir) })
	return h
}

// project returns the root of the project that dir is in, or "".
func (h Folder) project(dir string) (root string, trusted bool) {
	if h.at != nil && h.at.dir == dir {
		return h.at.project()
	}
	if root = projectRoot(dir); root == "" {
		return "", false
	}
	list, err := h.readTrust()
	if err != nil || slices.Contains(list.Projects, realPath(root)) {
		return root, err == nil
	}
	if above := h.emptiedProject(root, list); above != "" {
		return above, true
	}
	return root, false
}

// emptiedProject finds a trusted project above dir, in the same repository, whose
// folders have gone, as on another branch. Its guards and its policy still bind.
func (h Folder) emptiedProject(dir string, list trustList) (root string) {
	if len(list.Recorded) == 0 || len(h.ownFolders(dir)) > 0 || hasSharedSkills(dir) {
		return ""
	}
	for above := range upwards(dir) {
		if root == "" && slices.Contains(list.Recorded, realPath(above)) {
			if was, _, err := h.readRecord(realPath(above)); len(was) > 0 || err != nil {
				root = above
			}
		}
		if _, err := os.Lstat(filepath.Join(above, ".git")); err == nil {
			return root
		}
	}
	return ""
}
