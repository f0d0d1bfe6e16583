package journal

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// ErrLocked marks a session that another process has open.
var ErrLocked = errors.New("it is open in another editor thread or terminal: close it there first")

// lockWait covers an editor that starts the next process before it ends the last.
const lockWait = 2 * time.Second

const lockRetry = 25 * time.Millisecond

// A Lock makes its holder a session's only writer. The operating system frees it if the process dies.
type Lock struct{ file *flock.Flock }

func (j *Journal) lockDir() string { return filepath.Join(j.home, "locks") }

// Lock takes a session's lock, waiting briefly for it.
func (j *Journal) Lock(ctx context.Context, session string) (*Lock, error) {
	limited, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	for {
		file := flock.New(filepath.Join(j.lockDir(), session))
		if _, err := file.TryLockContext(limited, lockRetry); err != nil {
			if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
				return nil, ErrLocked
			}
			return nil, explain(err)
		}
		// The last holder removes the file, and a lock on a removed file guards nothing.
		held, heldErr := file.Stat()
		named, namedErr := os.Stat(file.Path())
		if heldErr == nil && namedErr == nil && os.SameFile(held, named) {
			return &Lock{file}, nil
		}
		if err := file.Unlock(); err != nil {
			return nil, err
		}
	}
}

// LockCleanup waits until no other process is deleting runs. Two that did so
// at once would take each other's locks for signs of running work.
func (j *Journal) LockCleanup(ctx context.Context) (*Lock, error) {
	for {
		lock, err := j.Lock(ctx, "cleanup")
		if !errors.Is(err, ErrLocked) {
			return lock, err
		}
	}
}

// IsLocked reports whether some process has a session open.
func (j *Journal) IsLocked(session string) bool {
	file := flock.New(filepath.Join(j.lockDir(), session), flock.SetFlag(os.O_RDONLY))
	defer file.Close()
	free, err := file.TryRLock()
	return err == nil && !free
}

// Release frees the session.
func (l *Lock) Release() error {
	_ = os.Remove(l.file.Path()) // one left behind does no harm
	return l.file.Unlock()
}
