package journal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Sync makes all that is committed outlast a power cut. A commit lies in the
// write-ahead log until a checkpoint, which syncs by itself, so the log is all there
// is to sync. Doing that here, and not in each commit, lets lanes share the wait.
func (j *Journal) Sync() error {
	path, err := filepath.EvalSymlinks(j.path) // SQLite keeps the log beside the real file
	if err != nil {
		return j.failed("sync", err)
	}
	// Closing this drops no lock of SQLite's, which has none on the log.
	log, err := os.OpenFile(path+"-wal", os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // without a log each commit is synced
	}
	if err == nil {
		err = errors.Join(log.Sync(), log.Close())
	}
	return j.failed("sync", err)
}

// Sync is [Journal.Sync]. Unlike the other methods it is safe for concurrent use.
func (w *Writer) Sync() error { return w.journal.Sync() }
