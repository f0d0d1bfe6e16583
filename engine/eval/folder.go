package eval

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/catena/catena/engine/internal/effects"
)

// A caseFolder holds a row's files while one case runs.
//
// Prompts and tracebacks spell its path out, so with a random one no request would ever be in the
// cache. The path follows from the row and the repeat, and a lock keeps two cases from having it at once.
type caseFolder struct {
	path string
	lock *flock.Flock
}

func openFolder(ctx context.Context, home string, row Row, repeat int) (*caseFolder, error) {
	key, err := keyOf(home, row.Files, row.Input, repeat)
	if err != nil {
		return nil, err
	}
	locks := filepath.Join(home, "locks")
	if err := os.MkdirAll(locks, 0o700); err != nil {
		return nil, err
	}
	f := &caseFolder{
		path: filepath.Join(effects.Canonical(os.TempDir()), "catena-case-"+key[:12]),
		lock: flock.New(filepath.Join(locks, "case-"+key[:3])), // shared by many rows, since a lock's file stays
	}
	if _, err := f.lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	if err := f.fill(row.Files); err != nil {
		return nil, errors.Join(fmt.Errorf("the case's folder: %w", err), f.remove())
	}
	return f, nil
}

func (f *caseFolder) fill(files map[string]string) error {
	if err := f.clear(); err != nil { // a killed eval leaves its own
		return err
	}
	if err := os.Mkdir(f.path, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(f.path)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, text := range files {
		if err := writeRowFile(root, name, text); err != nil {
			return err
		}
	}
	return nil
}

func writeRowFile(root *os.Root, name, text string) error {
	mode := fs.FileMode(0o644)
	if strings.HasPrefix(text, "#!") {
		mode = 0o755
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return root.WriteFile(name, []byte(text), mode)
}

// clear also removes folders that a command has made read-only.
func (f *caseFolder) clear() error {
	_ = filepath.WalkDir(f.path, func(path string, entry fs.DirEntry, _ error) error { // RemoveAll reports what matters
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(f.path)
}

func (f *caseFolder) remove() error { return errors.Join(f.clear(), f.lock.Unlock()) }
