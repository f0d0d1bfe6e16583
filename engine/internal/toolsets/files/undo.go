package files

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

// ErrChanged is why [Restore] leaves a file alone.
var ErrChanged = errors.New("it has changed since")

func exactDigest(raw string) string {
	sum := sha256.Sum256([]byte(raw))
	return hex.EncodeToString(sum[:16])
}

// exact returns the bytes behind a content: the disk's, where the editor only hides its byte order mark or line endings.
func (r *request) exact(c content) string {
	if r.env.Workspace.Reader != nil {
		if disk, err := readDisk(r.path); err == nil && disk.digest() == c.digest() {
			return disk.raw
		}
	}
	return c.raw
}

// onDisk reports whether the disk holds a content's text.
func (r *request) onDisk(c content) bool {
	disk, err := readDisk(r.path)
	return err == nil && disk.digest() == c.digest()
}

// saveUndoably saves a draft, once the session holds what it replaces.
func (t *tracker) saveUndoably(ctx context.Context, r *request, d draft) (content, error) {
	if r.env.Changing == nil {
		return t.save(ctx, r, d.raw)
	}
	change := tools.FileChange{Path: r.path, Before: r.stateOf(d.old), From: r.basis(d.old), After: exactDigest(d.raw)}
	if err := r.env.Changing(change); err != nil {
		return content{}, err
	}
	// Storing the copy may have waited for the journal.
	if r.env.Workspace.Reader == nil && !r.onDisk(d.old) {
		return content{}, r.errJustChanged()
	}
	saved, err := t.save(ctx, r, d.raw)
	if err != nil {
		return saved, err
	}
	if raw := r.exact(saved); raw != d.raw {
		err = r.env.Changing(tools.FileChange{Path: r.path, After: exactDigest(raw)})
	}
	return saved, err
}

func (r *request) stateOf(c content) *tools.FileState {
	if !c.exists {
		missing := r.path
		for dir := filepath.Dir(missing); dir != missing && isMissing(dir); dir = filepath.Dir(dir) {
			missing = dir
		}
		return &tools.FileState{Missing: missing}
	}
	state := &tools.FileState{Data: []byte(r.exact(c))}
	if info, err := os.Stat(r.path); err == nil {
		state.Mode = info.Mode()
	}
	return state
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// Restore puts a file back as it was, if it holds one of the versions that were
// written since. It reports whether there was anything to do.
func Restore(ctx context.Context, env tools.Env, path string, was tools.FileState, written []string) (acted bool, _ error) {
	r, err := requestFor(env, path)
	if err != nil {
		return false, err
	}
	t, err := r.takeTurn(ctx)
	if err != nil {
		return false, err
	}
	defer t.release()
	now, conflict, err := t.loadNode(ctx, r)
	if err != nil {
		return false, err
	}
	old := node{content{raw: string(was.Data), exists: was.Missing == ""}, was.Mode}
	switch {
	case now.identity() == old.identity() && (old.mode == 0 || now.mode == old.mode || !isOnly(written, now.identity())):
		return false, nil
	case conflict || !slices.Contains(written, now.identity()):
		return false, ErrChanged
	case !old.exists:
		return true, removeCreated(path, was.Missing)
	}
	return true, t.put(ctx, r, now, old)
}

// Current gives a file as [Restore] would find it, and what identifies it among the versions that were written.
func Current(ctx context.Context, env tools.Env, path string) (_ tools.FileState, identity string, _ error) {
	r, err := requestFor(env, path)
	if err != nil {
		return tools.FileState{}, "", err
	}
	t, err := r.takeTurn(ctx)
	if err != nil {
		return tools.FileState{}, "", err
	}
	defer t.release()
	now, _, err := t.loadNode(ctx, r)
	if !now.exists {
		return tools.FileState{Missing: path}, now.identity(), err
	}
	return tools.FileState{Data: []byte(now.raw), Mode: now.mode}, now.identity(), err
}

// requestFor is for a file that a tool wrote earlier.
func requestFor(env tools.Env, path string) (*request, error) {
	if now, err := toolkit.Resolve("", filepath.Dir(path)); err != nil || now != filepath.Dir(path) {
		return nil, ErrChanged // a link has taken the place of its folder
	}
	if _, inProject := toolkit.FolderOf(&env, path); !inProject {
		env.Workspace = tools.Workspace{}
	}
	return &request{env: &env, path: path, name: "it"}, nil
}

// isOnly reports whether a write left the content that it found, and so was one of the mode.
func isOnly(written []string, identity string) bool {
	return !slices.ContainsFunc(written, func(other string) bool { return other != identity })
}

// removeCreated removes a file, and those of the folders made for it that are then empty.
func removeCreated(path, outermost string) error {
	if err := os.Remove(path); err != nil {
		return cmp.Or(errors.Unwrap(err), err)
	}
	removeEmptyFolders(path, outermost)
	return nil
}

func removeEmptyFolders(path, outermost string) {
	for dir := filepath.Dir(path); toolkit.Within(outermost, dir) && modeOf(dir).IsDir() && os.Remove(dir) == nil; {
		dir = filepath.Dir(dir)
	}
}
