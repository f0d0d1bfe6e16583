package files

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// globalIgnoreFile returns the user's own ignore file for a repository, or "".
// Git is asked, since its settings may include other files, and by folder.
func globalIgnoreFile(ctx context.Context, repository string) string {
	query := exec.CommandContext(ctx, "git", "config", "--null", "--path", "--get", "core.excludesFile")
	query.Dir, query.WaitDelay = repository, time.Second
	if named, err := query.Output(); err == nil {
		path := strings.TrimSuffix(string(named), "\x00")
		if path == "" || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(repository, path)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
}

// repositoryIgnores returns the rules that a repository has beside its .gitignore files.
func repositoryIgnores(ctx context.Context, dir string) *ignoreList {
	var none *ignoreList
	return none.with(dir, globalIgnoreFile(ctx, dir)).with(dir, filepath.Join(dir, excludeFile))
}
