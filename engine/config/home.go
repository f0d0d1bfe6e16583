// Package config knows Catena's home: its settings, backends and API keys, and
// where chains and policies are found by name. Nothing has to exist there, and
// nothing is created until something is saved.
package config

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/catena/catena/schemas"
)

const (
	lockWait  = 30 * time.Second
	lockRetry = 5 * time.Millisecond
)

// A Folder is the home on disk: a user's settings, keys, trusted projects, chains and policies.
type Folder struct {
	Dir string
	at  *snapshot
}

// FindHome returns $CATENA_HOME, or else ~/.catena. It creates nothing.
func FindHome() (Folder, error) {
	if dir := os.Getenv("CATENA_HOME"); dir != "" {
		dir, err := filepath.Abs(expandTilde(dir))
		return Folder{Dir: dir}, err
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return Folder{}, fmt.Errorf("cannot find your home folder (%w); set CATENA_HOME", err)
	}
	return Folder{Dir: filepath.Join(user, ".catena")}, nil
}

// Create makes the folder, private to the user, if it is not there.
func (h Folder) Create() error {
	if err := os.MkdirAll(h.Dir, 0o700); err != nil {
		return fmt.Errorf("cannot create Catena's home (%w); set CATENA_HOME to a folder that you can write", err)
	}
	return nil
}

// expandTilde does for a path from an editor's settings what a shell would have done.
func expandTilde(path string) string {
	if len(path) > 1 && path[0] == '~' && os.IsPathSeparator(path[1]) {
		if user, err := os.UserHomeDir(); err == nil {
			return filepath.Join(user, path[2:])
		}
	}
	return path
}

// locked runs change while no other process changes the home's files.
func (h Folder) locked(change func() error) error {
	if err := h.Create(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	lock := flock.New(filepath.Join(h.Dir, "config.lock"))
	if _, err := lock.TryLockContext(ctx, lockRetry); errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("another process has held %s for %s; try again when it has finished", lock.Path(), lockWait)
	} else if err != nil {
		return fmt.Errorf("lock the settings: %w", err)
	}
	return errors.Join(change(), lock.Unlock())
}

// pipes holds, by path, what reads each pipe that was given as a file.
var pipes sync.Map

// readFound reads a chain or a policy. Each turn asks for those anew, and a
// pipe, such as a shell's <(…), gives its text only once.
func readFound(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || info.Mode()&fs.ModeNamedPipe == 0 {
		return schemas.ReadFile(path)
	}
	read, _ := pipes.LoadOrStore(path, sync.OnceValues(func() ([]byte, error) { return schemas.ReadFile(path) }))
	return read.(func() ([]byte, error))()
}

// readOptional gives an empty object for a file that is not there.
func readOptional(path string) ([]byte, error) {
	data, err := schemas.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return []byte("{}\n"), nil
	}
	return data, err
}

// replaceFile leaves the old content or the new, whatever happens, in a file
// that only the user can read. It writes through a link, as dotfile managers need.
func replaceFile(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	temp, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.tmp")
	if err != nil {
		return fmt.Errorf("save %s: %w", path, err)
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("save %s: %w", path, errors.Join(err, os.Remove(temp.Name())))
	}
	return nil
}
