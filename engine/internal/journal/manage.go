package journal

import (
	"errors"
	"fmt"

	"gorm.io/gorm"
)

// SessionsByPrefix lists at most limit sessions whose id starts with prefix.
func (j *Journal) SessionsByPrefix(prefix string, limit int) (list []Session, err error) {
	db := j.db.Where("id >= ? AND id < ?", prefix, prefix+"~") // ids hold only what sorts before "~"
	return list, j.failed("read", db.Order("id").Limit(limit).Find(&list).Error)
}

// SessionsByTitle lists at most limit conversations of a folder that have a title.
func (j *Journal) SessionsByTitle(dir, title string, limit int) (list []Session, err error) {
	db := j.db.Where("conversation = ? AND dir = ? AND title = ?", true, dir, title)
	return list, j.failed("read", db.Order("updated DESC").Limit(limit).Find(&list).Error)
}

// Fork stores a new session with a copy of another's records as they are now.
// Runs and open questions stay with the original.
func (j *Journal) Fork(from string, fork Session) error {
	err := j.db.Transaction(func(tx *gorm.DB) error {
		if err := tx.Take(&Session{}, "id = ?", from).Error; err != nil {
			return err
		}
		if err := tx.Create(&fork).Error; err != nil {
			return err
		}
		return execAll(tx, []string{
			"INSERT INTO entries (session_id, run_id, records) SELECT ?, run_id, records FROM entries WHERE session_id = ? ORDER BY id",
			"INSERT INTO blob_uses (session_id, digest) SELECT ?, digest FROM blob_uses WHERE session_id = ?",
		}, fork.ID, from)
	})
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return fmt.Errorf("session %q: %w", from, ErrNotFound)
	}
	return j.failed("write to", err)
}

// Delete removes a session, whose lock the caller holds, and the blobs that only it used.
func (j *Journal) Delete(id string) error {
	err := j.db.Transaction(func(tx *gorm.DB) error {
		return execAll(tx, []string{
			`DELETE FROM blobs WHERE digest IN (SELECT digest FROM blob_uses mine WHERE session_id = ? AND NOT EXISTS
				(SELECT 1 FROM blob_uses other WHERE other.digest = mine.digest AND other.session_id <> mine.session_id))`,
			"DELETE FROM blob_uses WHERE session_id = ?",
			"DELETE FROM entries WHERE session_id = ?",
			"DELETE FROM approvals WHERE session_id = ?",
			"DELETE FROM runs WHERE session_id = ?",
			"DELETE FROM active_sessions WHERE session_id = ?",
			"DELETE FROM sessions WHERE id = ?",
		}, id)
	})
	if err == nil { // secure_delete wipes the rows, which hold files' contents, but the log has copies
		err = j.db.Exec("PRAGMA wal_checkpoint(TRUNCATE)").Error
	}
	return j.failed("write to", err)
}

func execAll(tx *gorm.DB, statements []string, args ...any) error {
	for _, statement := range statements {
		if err := tx.Exec(statement, args...).Error; err != nil {
			return err
		}
	}
	return nil
}
