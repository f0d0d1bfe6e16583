package files

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
)

// newExecutable stands for the mode of a new file that can be run, which only the umask can complete.
const newExecutable fs.FileMode = 0o100

// A node is all that stands under one name: a file and its mode, a link, or nothing.
type node struct {
	content // of a link, its target
	// mode is 0 for a file that is not on the disk yet.
	mode fs.FileMode
}

func (e node) isLink() bool { return e.mode&fs.ModeSymlink != 0 }

// identity is [request.basis] for a node whose bytes are exact.
func (e node) identity() string {
	switch {
	case !e.exists:
		return noFile
	case e.isLink():
		return "link " + exactDigest(e.raw)
	}
	return exactDigest(e.raw)
}

func readLink(path string) (_ node, isLink bool) {
	target, err := os.Readlink(path)
	if err != nil {
		return node{}, false
	}
	return node{content{raw: target, exists: true}, fs.ModeSymlink}, true
}

// modeOf gives 0 for a file that is not there.
func modeOf(path string) fs.FileMode {
	info, err := os.Lstat(path)
	if err != nil {
		return 0
	}
	return info.Mode()
}

// executable gives a mode with or without the right to run the file, for all who may read it.
func executable(mode fs.FileMode, is bool) fs.FileMode {
	if is {
		return mode | mode&0o444>>2
	}
	return mode &^ 0o111
}

// loadNode is [tracker.load] for a path that may be a link, with the exact bytes.
func (t *tracker) loadNode(ctx context.Context, r *request) (_ node, conflict bool, _ error) {
	if link, isLink := readLink(r.path); isLink {
		return link, false, nil
	}
	doc, err := t.load(ctx, r)
	if err != nil || !doc.exists {
		return node{}, doc.conflict, err
	}
	return node{content{raw: r.exact(doc.content), exists: true}, modeOf(r.path)}, doc.conflict, nil
}

// throughEditor reports whether the editor does the writing of a node.
func (r *request) throughEditor(e node) bool {
	return r.env.Workspace.Writer != nil && !e.isLink() && e.plain()
}

// put replaces what a path holds now with a file, to the byte, or with a link.
func (t *tracker) put(ctx context.Context, r *request, now, e node) (err error) {
	if now.isLink() || now.exists && e.isLink() {
		if err := os.Remove(r.path); err != nil {
			return toolkit.PathError(r.name, err)
		}
		now = node{}
	}
	if !now.exists {
		err = os.MkdirAll(filepath.Dir(r.path), 0o777)
	}
	switch {
	case err != nil:
	case e.isLink():
		err = os.Symlink(e.raw, r.path)
	default:
		if now.content != e.content {
			if err := t.putText(ctx, r, now.content, e); err != nil {
				return err
			}
		}
		err = setMode(r.path, e.mode)
	}
	if err != nil {
		return toolkit.PathError(r.name, err)
	}
	return nil
}

func (t *tracker) putText(ctx context.Context, r *request, now content, e node) error {
	if !r.throughEditor(e) || !now.plain() {
		if err := writeDisk(r.path, e.raw); err != nil {
			return toolkit.PathError(r.name, err)
		}
		return nil
	}
	saved, err := t.save(ctx, r, e.raw)
	if err != nil {
		return err
	}
	// An editor tidies text as it saves. Its buffer is clean now, so it will follow the disk.
	if disk, err := readDisk(r.path); err == nil && disk.raw != e.raw && disk.digest() == saved.digest() {
		return writeDisk(r.path, e.raw)
	}
	return nil
}

func setMode(path string, mode fs.FileMode) error {
	now := modeOf(path)
	switch mode {
	case newExecutable:
		mode = executable(now, true)
	case 0, now:
		return nil
	}
	return os.Chmod(path, mode)
}
