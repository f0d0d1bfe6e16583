package journal

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"gorm.io/gorm"
)

// A blob is something large that many runs repeat, such as a chain's text, stored once.
type blob struct {
	Digest string `gorm:"primaryKey"`
	Data   string
}

// A blobUse keeps a blob for as long as a session exists. It is committed with
// the blob, so a writer that has stored one can count on it staying.
type blobUse struct {
	SessionID string `gorm:"primaryKey"`
	Digest    string `gorm:"primaryKey;index"`
}

// keep makes the session a user of a blob, which another session may have stored.
func (w *Writer) keep(digest string) {
	if digest == "" || w.stored[digest] {
		return
	}
	w.stored[digest] = true
	w.change(func(tx *gorm.DB) error {
		err := tx.Select("digest").Take(&blob{}, "digest = ?", digest).Error
		if errors.Is(err, gorm.ErrRecordNotFound) {
			return errors.New("the session that this one copies from has just been deleted")
		}
		if err != nil {
			return err
		}
		return createIfAbsent(tx, &blobUse{w.session, digest})
	})
}

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}

// Blob returns what [Writer.Blob] stored.
func (j *Journal) Blob(digest string) ([]byte, error) {
	var b blob
	err := j.db.Take(&b, "digest = ?", digest).Error
	data := []byte(b.Data)
	if err == nil && digestOf(data) != digest {
		err = fmt.Errorf("malformed blob %s", digest)
	}
	return data, j.failed("read", err)
}
