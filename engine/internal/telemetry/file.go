// Package telemetry writes the local log of what runs did. It holds names,
// sizes and times, and never a text that a person, a model or a tool wrote.
package telemetry

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
)

const maxFileBytes = 10 << 20

// A File is telemetry.log. Any number of processes may append to it.
type File struct {
	path  string
	limit int64
	mu    sync.Mutex
}

// In returns the log of a home. It touches no file.
func In(home string) *File {
	return &File{path: filepath.Join(home, "telemetry.log"), limit: maxFileBytes}
}

// append adds whole lines in one write, or drops them: no run fails for its telemetry.
// The file is opened each time, since another process may have rotated it.
func (f *File) append(lines []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	info, err := os.Stat(f.path)
	if err == nil && (!info.Mode().IsRegular() || f.isFull(info, len(lines)) && !f.rotate(len(lines))) {
		return
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	if info != nil && info.Mode().Perm() != 0o600 {
		_ = file.Chmod(0o600)
	}
	_, _ = file.Write(lines)
}

func (f *File) isFull(info os.FileInfo, adding int) bool { return info.Size()+int64(adding) > f.limit }

// rotate reports whether lines may be added. It waits for nobody: a process
// that holds the lock is making room itself.
func (f *File) rotate(adding int) bool {
	lock := flock.New(f.path + ".lock")
	locked, err := lock.TryLock()
	defer lock.Close()
	if !locked {
		info, statErr := os.Stat(f.path)
		return err == nil && (statErr != nil || info.Size() < 2*f.limit)
	}
	if info, err := os.Stat(f.path); err != nil || !f.isFull(info, adding) {
		return true
	}
	return os.Rename(f.path, f.path+".1") == nil
}
