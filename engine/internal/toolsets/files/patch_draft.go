package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/engine/tools"
)

// maxPatchBytes bounds the files of one diff, before and after, since all are held in memory.
const maxPatchBytes = 512 << 20

var errHugePatch = fmt.Errorf("the diff's files come to more than %d MiB; apply it in parts", maxPatchBytes>>20)

// withDraft works out what a diff makes of its files, and calls use while no other call can touch them.
func withDraft(ctx context.Context, env *tools.Env, call tools.Call, use func(*patchCall) error) error {
	p, err := locatePatch(env, call)
	if err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(p.byPath)) { // in one order, so that two diffs never wait for each other
		t := p.byPath[path]
		if t.tracker, err = t.takeTurn(ctx); err != nil {
			return err
		}
		defer t.tracker.release()
	}
	if err := p.draft(ctx); err != nil {
		return fmt.Errorf("the diff does not apply, so nothing was changed:\n%w", err)
	}
	return use(p)
}

// draft names the files that conflict, each with its first fault.
func (p *patchCall) draft(ctx context.Context) error {
	const maxConflicts = 10
	size := 0
	for _, t := range p.targets {
		if err := p.load(ctx, t); err != nil {
			return err
		}
		t.will = t.was
		if size += len(t.was.raw); size > maxPatchBytes {
			return errHugePatch
		}
	}
	var conflicts []error
	for _, change := range p.changes {
		if len(conflicts) == maxConflicts {
			return errors.Join(append(conflicts, errors.New("the rest was not tried"))...)
		}
		if err := change.draft(); err != nil {
			conflicts = append(conflicts, err)
		} else if change.to != nil {
			size += len(change.to.will.raw)
		}
		if size > maxPatchBytes {
			return errHugePatch
		}
	}
	for _, t := range p.changed() {
		if err := t.checkWritable(); err != nil {
			conflicts = append(conflicts, err)
		}
	}
	return errors.Join(conflicts...)
}

func (p *patchCall) load(ctx context.Context, t *target) (err error) {
	if t.covered || modeOf(t.path).IsDir() && p.empties(t.path) {
		return nil
	}
	var conflict bool
	if t.was, conflict, err = t.tracker.loadNode(ctx, t.request); conflict {
		return t.errEditorConflict()
	}
	if t.was.mode.IsRegular() && t.was.exists && !t.isSaved(t.was) {
		disk, _ := readDisk(t.path) // the editor may hide its mark and line endings
		t.was.raw = disk.restyle(t.was.raw)
	}
	return err
}

// isSaved reports whether a node's text is the disk's, and not only the editor's.
func (r *request) isSaved(e node) bool {
	return r.env.Workspace.Reader == nil || !e.exists || e.isLink() || r.onDisk(e.content)
}

// empties reports whether the diff takes every file out of a folder, so that a file can have its name.
func (p *patchCall) empties(dir string) bool {
	removed := map[string]bool{}
	for _, change := range p.changes {
		if change.from != nil && change.from != change.to && !change.Copy {
			for path := change.from.path; path != filepath.Dir(path); path = filepath.Dir(path) {
				removed[path] = true
			}
		}
	}
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if !removed[path] {
			return fs.ErrExist
		}
		return err
	}) == nil
}

func (c fileChange) draft() error {
	var old node
	if c.from != nil {
		if old = c.from.will; c.Copy { // git copies a file as it was before the diff
			old = c.from.was
		}
		switch {
		case !old.exists:
			return fmt.Errorf("%s: it does not exist", c.Old)
		case old.isLink() != c.Link && (c.New == "" || !c.KeepsContent()):
			return fmt.Errorf("%s: it is a link in only one of the diff and the project", c.Old)
		}
	}
	if c.to != nil && c.to != c.from && c.to.will.exists {
		return fmt.Errorf("%s: it exists already", c.New)
	}
	raw, err := c.Apply(old.raw, maxFileBytes)
	if err != nil {
		return fmt.Errorf("%s: %w", c.Name(), err)
	}
	if c.from != nil && !c.Copy {
		c.from.will = node{}
	}
	if c.to != nil {
		c.to.will = node{content{raw: raw, exists: true}, c.modeAfter(old.mode)}
	}
	return nil
}

func (c fileChange) modeAfter(mode fs.FileMode) fs.FileMode {
	switch {
	case c.Link:
		return fs.ModeSymlink
	case c.Executable == nil:
		return mode
	case mode == 0 && *c.Executable:
		return newExecutable
	}
	return executable(mode, *c.Executable)
}

func (t *target) checkWritable() error {
	switch {
	case !t.was.exists:
		return t.checkNewFolders()
	case !t.isSaved(t.was) && (!t.will.exists || !t.throughEditor(t.will)):
		return fmt.Errorf("%s: the editor holds unsaved changes to it; save or reload it", t.name)
	case t.will.exists && t.was.mode != 0 && !t.was.isLink() && t.was.mode&0o200 == 0 && t.will.raw != t.was.raw:
		return fmt.Errorf("%s: it is read-only", t.name)
	}
	return nil
}

func (p *patchCall) changed() []*target {
	return slices.DeleteFunc(slices.Clone(p.targets), func(t *target) bool { return t.was == t.will })
}

// basis identifies all the files as they are.
func (p *patchCall) basis() string {
	var all strings.Builder
	for _, t := range p.targets {
		all.WriteString(t.was.identity() + "\n")
	}
	return exactDigest(all.String())
}

// unkept says why /undo could not put one of the files back, or is "".
func (p *patchCall) unkept() string {
	for _, t := range p.changed() {
		if t.env.Unkept == nil {
			break
		}
		if why := t.env.Unkept(t.was.raw); why != "" {
			return "of " + t.name + ", " + why
		}
	}
	return ""
}

// change returns the diff as a person is shown it.
func (p *patchCall) change() *tools.Change {
	change := &tools.Change{Basis: p.basis(), Unkept: p.unkept()}
	for _, t := range p.changed() {
		d := draft{old: t.was.shown(), raw: t.will.shown().raw}
		part := tools.FileDiff{Path: t.path, Name: t.name, Change: *d.change(), Note: t.note()}
		if !t.will.exists && len(*part.Old) > wholeChangeBytes {
			part.Old = new(opening(*part.Old))
		}
		change.Files = append(change.Files, part)
	}
	return change
}

// shown gives a node as text.
func (e node) shown() content {
	if e.exists && hasNUL(e.text()) {
		return content{raw: fmt.Sprintf("[A binary file of %d bytes, %s]\n", len(e.raw), exactDigest(e.raw)[:8]), exists: true}
	}
	return e.content
}

// note says what the lines of a change do not show.
func (t *target) note() string {
	runs := func(e node) bool { return e.mode&0o100 != 0 }
	switch {
	case !t.will.exists:
		return "deleted"
	case t.will.isLink():
		return "a link"
	case runs(t.will) && !runs(t.was):
		return "made executable"
	case runs(t.was) && !runs(t.will):
		return "no longer executable"
	case t.was.exists && t.was.digest() == t.will.digest():
		return "line endings or byte order mark"
	}
	return ""
}
