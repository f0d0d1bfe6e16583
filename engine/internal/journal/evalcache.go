package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// EvalCacheName is the file in home that holds an [EvalCache].
const EvalCacheName = "eval-cache.db"

// An EvalCache holds what evals can get again: deleting its file loses no record. Many processes may have it open.
type EvalCache struct {
	db   *gorm.DB
	path string
}

type cached struct {
	ID   string `gorm:"primaryKey"`
	Data []byte
}

// OpenEvalCache opens the cache in a home folder, and creates it if there is none.
func OpenEvalCache(home string) (*EvalCache, error) {
	c := &EvalCache{path: filepath.Join(home, EvalCacheName)}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	var err error
	if c.db, err = openPrivate(c.path); err != nil {
		return nil, c.failed(err)
	}
	if err := c.db.Exec("CREATE TABLE IF NOT EXISTS cacheds (id TEXT PRIMARY KEY, data BLOB)").Error; err != nil {
		return nil, errors.Join(c.failed(err), c.Close())
	}
	return c, nil
}

// Get gives what is kept under a key, or nil.
func (c *EvalCache) Get(key string) ([]byte, error) {
	var row cached
	err := c.db.Limit(1).Find(&row, "id = ?", key).Error
	return row.Data, c.failed(err)
}

// Put keeps data under a key, in place of what was there.
func (c *EvalCache) Put(key string, data []byte) error {
	return c.failed(c.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&cached{key, data}).Error)
}

// Delete removes what is kept under some keys.
func (c *EvalCache) Delete(keys []string) error {
	for some := range slices.Chunk(keys, 500) {
		if err := c.db.Delete(&cached{}, "id IN ?", some).Error; err != nil {
			return c.failed(err)
		}
	}
	return nil
}

// Close closes the file.
func (c *EvalCache) Close() error { return closeDB(c.db) }

func (c *EvalCache) failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the cache %s: %w\nIt is safe to delete: its replies are then asked for again", c.path, err)
}
