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

// A depth bounds a walk. What lies below one that the caller chose is not
// asked for. What lies below any other is missing, and leaves a gap.
type depth struct {
	levels int
	chosen bool
}

var anyDepth = depth{levels: toolkit.Unlimited}

// A walker visits what lies under a request's folder, depth first and in name
// order. It follows no link, and leaves out what is ignored, skipped or denied.
type walker struct {
	*request
	bound   depth
	visit   func(entry) (more bool)
	gaps    []string
	tooDeep bool
}

// walk returns the gaps that it left.
func (r *request) walk(ctx context.Context, bound depth, visit func(entry) bool) (gaps []string, _ error) {
	info, err := r.stat()
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder; use read_file", r.name)
	}
	entries, err := os.ReadDir(r.path)
	if err != nil {
		return nil, toolkit.PathError(r.name, err)
	}
	var ignores *ignoreList
	if r.useGitignore {
		ignores = inheritedIgnores(ctx, r.env.Root, r.path)
	}
	w := &walker{request: r, bound: bound, visit: visit}
	w.folder(ctx, r.path, entries, ignores, 1)
	if w.tooDeep {
		w.gaps = slices.Insert(w.gaps, 0, fmt.Sprintf("what lies deeper than %d levels is left out", bound.levels))
	}
	return w.gaps, ctx.Err()
}

func (w *walker) folder(ctx context.Context, dir string, entries []fs.DirEntry, ignores *ignoreList, level int) (more bool) {
	if w.useGitignore {
		ignores = ownIgnores(ctx, dir, entries, ignores)
	}
	prefix := strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator)
	for _, item := range entries {
		e := entry{item, prefix + item.Name()}
		if w.hides(e) || ignores.ignores(e.path, e.Name(), e.IsDir()) {
			continue
		}
		if level > w.bound.levels {
			w.tooDeep = true
			return true
		}
		if ctx.Err() != nil || !w.visit(e) {
			return false
		}
		if e.IsDir() && w.opens(level) {
			inside, err := os.ReadDir(e.path)
			w.gaps = append(w.gaps, w.unreadable(e.path, err)...)
			if !w.folder(ctx, e.path, inside, ignores, level+1) {
				return false
			}
		}
	}
	return true
}

// opens reports whether to look into a folder at a level. At the last one, that is only to learn whether anything is missing.
func (w *walker) opens(level int) bool {
	return level < w.bound.levels || !w.bound.chosen && !w.tooDeep
}

func (w *walker) hides(e entry) bool {
	return e.Name() == gitDir || e.IsDir() && slices.Contains(w.skipDirs, e.Name()) || w.deniedPart(e.path, e.IsDir()) != ""
}

func ownIgnores(ctx context.Context, dir string, entries []fs.DirEntry, inherited *ignoreList) *ignoreList {
	for _, e := range entries {
		switch {
		case e.Name() == gitDir: // a repository of its own starts afresh
			inherited = repositoryIgnores(ctx, dir)
		case e.Name() == ignoreFile && e.Type().IsRegular():
			return inherited.with(dir, filepath.Join(dir, ignoreFile))
		}
	}
	return inherited
}
