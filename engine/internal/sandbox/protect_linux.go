package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/catena/catena/engine/internal/sandbox/jail"
)

// guardedNames are frozen where they exist. That adds their modes to what the guard keeps, and what links in them lead to.
var guardedNames = []string{".catena", ".contenox", ".mcp.json"}

// hookNames match git's hooks.
var hookNames = []string{"pre-*", "post-*", "*-msg", "reference-transaction"}

const mostLinks = 40

// freeze protects a path, whether or not it exists, and all that it leads to.
func (l *layout) freeze(path string) {
	if l.mounts[path].Kind == jail.Frozen {
		return
	}
	real := l.protect(path)
	if jail.Within(real, l.spec.Project) { // only core.hooksPath leads there
		for _, name := range hookNames {
			l.guard.Globs = append(l.guard.Globs, literal(real)+"/"+name)
		}
		return
	}
	if !l.isWritable(real) {
		return
	}
	l.mount(jail.Frozen, real, "")
	_ = filepath.WalkDir(real, func(below string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink != 0 {
			l.protect(below)
		}
		return nil // what cannot be read is not run either
	})
}

// protect guards a path and each step of the way that it leads, and gives where that ends.
func (l *layout) protect(path string) string {
	for range mostLinks {
		if l.isWritable(path) && !jail.Within(path, l.spec.Project) {
			l.guard.Globs = append(l.guard.Globs, literal(path))
		}
		link, next := followFirstLink(path)
		if link == "" {
			break
		}
		path = next
	}
	return path
}

// resolved follows the links in a path that need not exist.
func resolved(path string) string {
	for range mostLinks {
		link, next := followFirstLink(path)
		if link == "" {
			break
		}
		path = next
	}
	return path
}

// followFirstLink gives the first link in a path, if any, and the path as it reads with that link followed.
func followFirstLink(path string) (link, next string) {
	for end := 1; end <= len(path); end++ {
		if end < len(path) && path[end] != '/' {
			continue
		}
		if target, err := os.Readlink(path[:end]); err == nil {
			return path[:end], filepath.Join(from(filepath.Dir(path[:end]), target), path[end:])
		}
	}
	return "", path
}

// from gives a path that may be relative to a folder.
func from(folder, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(folder, path)
}
