package markdown

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

// maxFolders bounds the search below one Folder, whose links may lead anywhere.
const maxFolders = 20_000

// A Folder holds skills or commands, at any depth. It need not exist.
type Folder struct {
	Path string
	// Boundary is the folder that links to folders must stay within, or "".
	Boundary string
	// Screen says why a file in it may not be read.
	Screen func(path string) error
	// Skips, if set, picks the commands that are passed over, and that another notice names.
	Skips func(path string) bool
}

// A place is a folder that a walk has come to.
type place struct {
	path string
	// real is path with its links resolved.
	real string
	// names lead to it from the top.
	names []string
	// above holds the real paths on the way to it.
	above []string
}

type report struct{ problems schemas.Diagnostics }

func (r *report) add(problem *schemas.Diagnostic) {
	if problem != nil {
		r.problems = append(r.problems, *problem)
	}
}

// walk visits the folder and those below it, the shallowest first. visit gives the entries to go on into.
func (f Folder) walk(r *report, visit func(at place, entries []fs.DirEntry) []fs.DirEntry) {
	top, err := filepath.EvalSymlinks(f.Path)
	if err != nil {
		r.add(f.whyAbsent(err))
		return
	}
	queue := []place{{path: f.Path, real: top}}
	for i := 0; i < len(queue); i++ {
		at := queue[i]
		if i == maxFolders {
			r.add(problemAt(at.path, 0, 0, "keep only skills or commands there", "%s holds over %d folders, so this one and those after it are left out", f.Path, maxFolders))
			return
		}
		if f.Boundary != "" && !isWithin(f.Boundary, at.real) {
			r.add(problemAt(at.path, 0, 0, "", "the folder is not read: it leads to %s, which lies outside the project", at.real))
			continue
		}
		entries, err := os.ReadDir(at.path)
		if err != nil && !isAbsent(err) {
			r.add(unreadable(at.path, err))
		}
		for _, entry := range visit(at, entries) {
			if below, ok := at.enter(entry, r); ok {
				queue = append(queue, below)
			}
		}
	}
}

// enter is not ok for a file, nor for a link that leads back to where the walk came from.
func (at place) enter(entry fs.DirEntry, r *report) (below place, ok bool) {
	name, isLink := entry.Name(), entry.Type()&fs.ModeSymlink != 0
	if !isLink && !entry.IsDir() || name == "node_modules" {
		return below, false
	}
	below = place{
		path: filepath.Join(at.path, name), real: filepath.Join(at.real, name),
		names: append(slices.Clip(at.names), name), above: append(slices.Clip(at.above), at.real),
	}
	if !isLink {
		return below, true
	}
	info, err := os.Stat(below.path)
	if err == nil {
		below.real, err = filepath.EvalSymlinks(below.path)
	}
	if err != nil {
		r.add(unreadable(below.path, err))
		return below, false
	}
	return below, info.IsDir() && !slices.Contains(below.above, below.real)
}

// whyAbsent explains a folder that was plainly meant to be there.
func (f Folder) whyAbsent(err error) *schemas.Diagnostic {
	if !isAbsent(err) {
		return unreadable(f.Path, err)
	}
	parent, name := filepath.Split(f.Path)
	entries, _ := os.ReadDir(parent) // only for a hint
	for _, entry := range entries {
		if entry.Name() == name {
			return unreadable(f.Path, err) // a link to nothing
		} else if strings.EqualFold(entry.Name(), name) || strings.EqualFold(entry.Name()+"s", name) {
			return problemAt(filepath.Join(parent, entry.Name()), 0, 0, "", "the folder is not read: it must be named %s", name)
		}
	}
	return nil
}

func isHidden(entry fs.DirEntry) bool { return strings.HasPrefix(entry.Name(), ".") }

func isMarkdown(name string) bool { return strings.EqualFold(filepath.Ext(name), ".md") }

func isWithin(dir, path string) bool {
	rest, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rest)
}

// nameTaken warns of a file that has lost its name to another, unless the two are one by a link.
func nameTaken(path, name, holder string) *schemas.Diagnostic {
	loser, errOfLoser := os.Stat(path)
	winner, errOfWinner := os.Stat(holder)
	if errOfLoser == nil && errOfWinner == nil && os.SameFile(loser, winner) {
		return nil
	}
	return warningAt(path, "rename or remove one of them", "it is not used, since %s has the name %q", holder, name)
}

func warningAt(path, hint, format string, args ...any) *schemas.Diagnostic {
	warning := problemAt(path, 0, 0, hint, format, args...)
	warning.Severity = schemas.Warning
	return warning
}

// realFile resolves a file in a folder whose own path has no links.
func realFile(dir, name string) string {
	path := filepath.Join(dir, name)
	if _, err := os.Readlink(path); err != nil {
		return path
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
