package journal

import (
	"errors"
	"fmt"

	"gorm.io/gorm"
)

// SessionsByPrefix lists at most limit sessions whose id starts with prefix.
func (j *Journal) SessionsByPrefix(prefix string, limit int) (list []Session, err error) {
	db := j.db.Where("id >= ? AND id < ?", prefix, prefix+"~") // ids hold only what sorts before "~"
	err = db.Order("id").Limit(limit).Find(&list).Error
	return list, j.failed("read", err)
}

// SessionsByTitle lists at most limit conversations of a folder that have a title.
func (j *Journal) SessionsByTitle(dir, title string, limit int) (list []Session, err error) {
	db := j.db.Where("conversation = ? AND dir = ? AND title = ?", true, dir, title)
	err = db.Order("updated DESC").Limit(limit).Find(&list).Error
	return list, j.failed("read", err)
}

// Fork stores a new session with a copy of another's records as they are now, up to the end
// of lastRun unless that is "". Runs and open questions stay with the original.
func (j *Journal) Fork(from, lastRun string, fork Session) error {
	err := j.db.Transaction(func(tx *gorm.DB) error {
		if err := tx.Take(&Session{}, "id = ?", from).Error; err != nil {
			return err
		}
		if err := tx.Create(&fork).Error; err != nil {
			return err
		}
		if err := copyEntries(tx, from, lastRun, fork.ID); err != nil {
			return err
		}
		return copyBlobUses(tx, from, fork.ID)
	})
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return fmt.Errorf("session %q: %w", from, ErrNotFound)
	}
	return j.failed("write to", err)
}

func copyEntries(tx *gorm.DB, from, lastRun, to string) error {
	copied := tx.Model(&entry{}).Where("session_id = ?", from)
	if lastRun != "" {
		copied = copied.Where("id <= (?)", tx.Model(&entry{}).Select("max(id)").Where("session_id = ? AND run_id = ?", from, lastRun))
	}
	var ids []int64
	if err := copied.Order("id").Pluck("id", &ids).Error; err != nil {
		return err
	}
	for _, id := range ids { // one at a time, since each may be large
		var e entry
		if err := tx.Take(&e, id).Error; err != nil {
			return err
		}
		if err := appendEntry(tx, entry{SessionID: to, RunID: e.RunID, Records: e.Records}); err != nil {
			return err
		}
	}
	return nil
}

func copyBlobUses(tx *gorm.DB, from, to string) error {
	var uses []blobUse
	if err := tx.Find(&uses, "session_id = ?", from).Error; err != nil {
		return err
	}
	for _, use := range uses {
		if err := tx.Create(&blobUse{to, use.Digest}).Error; err != nil {
			return err
		}
	}
	return nil
}
