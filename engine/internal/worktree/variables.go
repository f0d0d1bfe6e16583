package worktree

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// RepositoryVariables are those by which git, in a hook, names the user's repository. No command in a worktree may inherit them.
var RepositoryVariables = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}

// MoveVariables gives those of the variables that name places in a checkout, as they must be in its copy.
// Without that, the PATH of an active virtual environment or a PYTHONPATH has the copy's tests run the checkout's code.
func MoveVariables(variables []string, checkout, copied string) (moved []string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		// A process gets its own PWD, and Catena's home has no copy.
		if name == "PWD" || name == "CATENA_HOME" || slices.Contains(RepositoryVariables, name) {
			continue
		}
		before := filepath.SplitList(value)
		var after []string
		for _, path := range before {
			there, inside := counterpart(path, checkout, copied)
			after = append(after, there)
			if inside && strings.EqualFold(name, "PATH") && !exists(there) { // the project's ignored tools are still found
				after = append(after, path)
			}
		}
		if !slices.Equal(before, after) {
			moved = append(moved, name+"="+strings.Join(after, string(os.PathListSeparator)))
		}
	}
	return moved
}

// counterpart is [Move] for a path that may reach the checkout through a link.
func counterpart(path, checkout, copied string) (_ string, inside bool) {
	if !filepath.IsAbs(path) {
		return path, false
	}
	for dir := filepath.Clean(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil && resolved == checkout {
			return Move(path, dir, copied), true
		}
	}
	return path, false
}
