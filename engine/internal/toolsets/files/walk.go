package files

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
)

type entry struct {
	fs.DirEntry
	path string
}

// A walker visits what lies under a request's folder, depth first and in name
// order. It follows no link, and leaves out what is ignored, skipped or denied.
type walker struct {
	*request
	maxDepth int
	visit    func(entry) (more bool)
}

func (r *request) walk(ctx context.Context, maxDepth int, visit func(entry) bool) error {
	info, err := r.stat()
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return fmt.Errorf("%s is not a folder; use read_file", r.name)
	}
	entries, err := os.ReadDir(r.path)
	if err != nil {
		return toolkit.PathError(r.name, err)
	}
	var ignores *ignoreList
	if r.useGitignore {
		ignores = inheritedIgnores(r.env.Root, r.path)
	}
	walker{r, maxDepth, visit}.folder(ctx, r.path, entries, ignores, 1)
	return ctx.Err()
}

func (w walker) folder(ctx context.Context, dir string, entries []fs.DirEntry, ignores *ignoreList, depth int) (more bool) {
	if w.useGitignore {
		ignores = ownIgnores(dir, entries, ignores)
	}
	prefix := strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator)
	for _, item := range entries {
		e := entry{item, prefix + item.Name()}
		if w.hides(e) || ignores.ignores(e.path, e.Name(), e.IsDir()) {
			continue
		}
		if ctx.Err() != nil || !w.visit(e) {
			return false
		}
		if e.IsDir() && depth < w.maxDepth {
			inside, _ := os.ReadDir(e.path) // one closed folder must not fail the search
			if !w.folder(ctx, e.path, inside, ignores, depth+1) {
				return false
			}
		}
	}
	return true
}

func (w walker) hides(e entry) bool {
	return e.Name() == gitDir || e.IsDir() && slices.Contains(w.skipDirs, e.Name()) || w.deniedPart(e.path, e.IsDir()) != ""
}

func ownIgnores(dir string, entries []fs.DirEntry, inherited *ignoreList) *ignoreList {
	for _, e := range entries {
		switch {
		case e.Name() == gitDir: // a repository of its own starts afresh
			inherited = (*ignoreList)(nil).with(dir, excludeFile)
		case e.Name() == ignoreFile && e.Type().IsRegular():
			return inherited.with(dir, ignoreFile)
		}
	}
	return inherited
}
