package journal

import (
	"os"
	"path/filepath"
	"time"

	"gorm.io/gorm"
)

// shrinkOnDelete makes each commit hand back the pages that it frees. It takes
// effect in a database that has no tables yet, and in any other at a VACUUM.
const shrinkOnDelete = "PRAGMA auto_vacuum = FULL"

// Delete removes a session, whose lock the caller holds, and the blobs that only it used.
func (j *Journal) Delete(session string) error {
	return j.failed("write to", j.db.Transaction(func(tx *gorm.DB) error {
		others := tx.Table("blob_uses other").Select("1").Where("other.digest = mine.digest AND other.session_id <> mine.session_id")
		unshared := tx.Table("blob_uses mine").Select("digest").Where("session_id = ? AND NOT EXISTS (?)", session, others)
		if err := tx.Delete(&blob{}, "digest IN (?)", unshared).Error; err != nil {
			return err
		}
		for _, table := range []any{&blobUse{}, &entry{}, &Approval{}, &Run{}, &activeSession{}} {
			if err := tx.Delete(table, "session_id = ?", session).Error; err != nil {
				return err
			}
		}
		return tx.Delete(&Session{}, "id = ?", session).Error
	}))
}

// Shrink gives the space of all that has been deleted back to the disk.
func (j *Journal) Shrink() error {
	var freePages int
	if err := j.db.Raw("PRAGMA freelist_count").Scan(&freePages).Error; err != nil {
		return j.failed("shrink", err)
	}
	if freePages > 0 { // only a database that was made without shrinkOnDelete has any
		return j.Rebuild()
	}
	return j.EmptyLog()
}

// Rebuild writes the database anew, and keeps other writers waiting meanwhile. Nothing less
// removes every trace of a deleted row: SQLite zeroes the row, but not the copies that it
// left in the unused parts of pages when it moved the row between them.
func (j *Journal) Rebuild() error {
	for _, statement := range []string{shrinkOnDelete, "VACUUM"} {
		if err := j.db.Exec(statement).Error; err != nil {
			return j.failed("shrink", err)
		}
	}
	return j.EmptyLog()
}

// EmptyLog cuts the database to size, and the write-ahead log to nothing. That
// also ends the log's copies of deleted rows, which hold files' contents.
func (j *Journal) EmptyLog() error {
	// SQLite waits for readers and writers, but not for another process's checkpoint.
	// If the log is still in use after the wait, the last process to close empties it.
	for deadline := time.Now().Add(lockWait); ; time.Sleep(lockRetry) {
		var checkpoint struct{ Busy bool }
		err := j.db.Raw("PRAGMA wal_checkpoint(TRUNCATE)").Scan(&checkpoint).Error
		if err != nil || !checkpoint.Busy || time.Now().After(deadline) {
			return j.failed("shrink", err)
		}
	}
}

// Size gives the bytes that the database and its log take on disk.
func (j *Journal) Size() (int64, error) {
	path, err := filepath.EvalSymlinks(j.path) // SQLite keeps the log beside the real file
	if err != nil {
		return 0, j.failed("read", err)
	}
	var size int64
	for _, name := range []string{path, path + "-wal"} {
		if info, err := os.Stat(name); err == nil {
			size += info.Size()
		}
	}
	return size, nil
}
