package config

import (
	"os"
	"path/filepath"
)

// RootDir returns the folder at which rules and saved answers are anchored for
// work in dir: that of its project's .catena or .contenox, else the root of its
// repository. With neither it is dir itself, and marked is false.
func RootDir(dir string) (root string, marked bool) {
	project := ProjectDir(dir)
	if project == "" {
		return realPath(dir), false
	}
	user, err := os.UserHomeDir()
	if err == nil {
		user = realPath(user)
	}
	holds := func(folder, name string) bool {
		_, err := os.Lstat(filepath.Join(folder, name))
		return err == nil
	}
	if project != user && (holds(project, ".catena") || holds(project, ".contenox")) {
		return project, true
	}
	for above := range upwards(project) {
		if above == user {
			break
		}
		if holds(above, ".git") {
			return above, true
		}
	}
	return project, false
}
