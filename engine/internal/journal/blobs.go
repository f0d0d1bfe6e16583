package journal

import (
	"crypto/sha256"
	"encoding/hex"
)

// A blob is something large that many runs repeat, such as a chain's text, stored once.
type blob struct {
	Digest string `gorm:"primaryKey"`
	Data   string
}

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}

// Blob returns what [Writer.Blob] stored.
func (j *Journal) Blob(digest string) ([]byte, error) {
	var b blob
	err := j.db.Take(&b, "digest = ?", digest).Error
	return []byte(b.Data), j.failed("read", err)
}
