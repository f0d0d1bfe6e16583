package files

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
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
		return content{}, fmt.Errorf("%s changed just as it was to be written, so nothing was; make the call again", r.name)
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
	if now, err := toolkit.Resolve("", path); err != nil || now != path {
		return false, ErrChanged // a link has taken its place
	}
	if _, inProject := toolkit.FolderOf(&env, path); !inProject {
		env.Workspace = tools.Workspace{}
	}
	r := &request{env: &env, path: path, name: "it"}
	t, err := r.takeTurn(ctx)
	if err != nil {
		return false, err
	}
	defer t.release()
	doc, err := t.load(ctx, r)
	if err != nil {
		return false, err
	}
	old, now := content{raw: string(was.Data), exists: was.Missing == ""}, content{raw: r.exact(doc.content), exists: doc.exists}
	switch {
	case now == old:
		return false, nil
	case doc.conflict || !now.exists || !slices.Contains(written, exactDigest(now.raw)):
		return false, ErrChanged
	case !old.exists:
		return true, removeCreated(path, was.Missing)
	}
	if err := t.putBack(ctx, r, old); err != nil || was.Mode == 0 {
		return true, err
	}
	if info, err := os.Stat(path); err != nil || info.Mode() == was.Mode {
		return true, err
	}
	return true, os.Chmod(path, was.Mode)
}

func (t *tracker) putBack(ctx context.Context, r *request, old content) error {
	if r.env.Workspace.Writer == nil || !old.plain() {
		if err := writeDisk(r.path, old.raw); err != nil {
			return toolkit.PathError(r.name, err)
		}
		return nil
	}
	saved, err := t.save(ctx, r, old.raw)
	if err != nil {
		return err
	}
	// An editor tidies text as it saves. Its buffer is clean now, so it will follow the disk.
	if disk, err := readDisk(r.path); err == nil && disk.raw != old.raw && disk.digest() == saved.digest() {
		return writeDisk(r.path, old.raw)
	}
	return nil
}

// removeCreated removes a file, and those of the folders made for it that are then empty.
func removeCreated(path, outermost string) error {
	if err := os.Remove(path); err != nil {
		return cmp.Or(errors.Unwrap(err), err)
	}
	for dir := filepath.Dir(path); toolkit.Within(outermost, dir) && os.Remove(dir) == nil; {
		dir = filepath.Dir(dir)
	}
	return nil
}
