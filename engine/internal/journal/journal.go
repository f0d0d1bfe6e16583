// Package journal keeps sessions, runs and their events in SQLite. It is the
// only record: transcripts, histories and resumed runs are all read from it.
package journal

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

// FormatVersion is the layout of the database that this binary writes.
const FormatVersion = 3

// ErrNotFound marks an id that the journal does not have.
var ErrNotFound = errors.New("not found")

// migrations[n] takes a database from format version n to n+1.
var migrations = [FormatVersion]func(*gorm.DB) error{
	func(tx *gorm.DB) error {
		return tx.AutoMigrate(&Session{}, &activeSession{}, &Run{}, &entry{}, &blob{}, &blobUse{}, &Approval{}, &SavedRule{})
	},
	// Format 2 has records that a binary of format 1 would misread, and an index of runs by session.
	func(tx *gorm.DB) error { return tx.AutoMigrate(&Run{}) },
	// Format 3 has each run's tokens and cost in its row.
	addTotals,
}

// A Journal is an open local.db. Many processes may have it open at once.
type Journal struct {
	db   *gorm.DB
	home string
	path string
}

// Open opens the journal in a home folder, and creates or upgrades it.
func Open(home string) (*Journal, error) {
	j := &Journal{home: home, path: filepath.Join(home, "local.db")}
	if err := j.open(); err != nil {
		return nil, fmt.Errorf("open %s: %w", j.path, explain(err))
	}
	return j, nil
}

func (j *Journal) open() (err error) {
	if err := os.MkdirAll(j.lockDir(), 0o700); err != nil {
		return err
	}
	// SQLite's own locking does not cover the switch to WAL in a fresh file.
	lock := flock.New(filepath.Join(j.lockDir(), "database"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()

	if j.db, err = openPrivate(j.path); err != nil {
		return err
	}
	if err := j.migrate(); err != nil {
		return errors.Join(err, j.Close())
	}
	return nil
}

// openPrivate opens a database, and makes its file if there is none.
func openPrivate(path string) (*gorm.DB, error) {
	// SQLite would make the file readable by all.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	}
	uri := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
	db, err := gorm.Open(dialector(uri), &gorm.Config{
		Logger: logger.Discard, SkipDefaultTransaction: true, DisableAutomaticPing: true,
	})
	if err != nil {
		return nil, err
	}
	pool, err := db.DB()
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(1) // writers queue here, not in SQLite's sleeping busy handler
	return db, nil
}

func (j *Journal) migrate() error {
	var version int
	if err := j.db.Raw("PRAGMA user_version").Row().Scan(&version); err != nil {
		return err
	}
	switch {
	case version == FormatVersion:
		return nil
	case version > FormatVersion || version < 0:
		return fmt.Errorf("it has format version %d, and this catena reads up to %d: upgrade catena, or set CATENA_HOME to another folder",
			version, FormatVersion)
	case version == 0:
		tables, err := j.db.Migrator().GetTables()
		if err != nil {
			return err
		}
		if len(tables) > 0 {
			return errors.New("it is another program's database: set CATENA_HOME to a folder of Catena's own")
		}
		if err := j.db.Exec(shrinkOnDelete).Error; err != nil {
			return err
		}
	}
	if err := j.db.Exec("PRAGMA journal_mode = WAL").Error; err != nil {
		return err
	}
	return j.db.Transaction(func(tx *gorm.DB) error {
		for _, migration := range migrations[version:] {
			if err := migration(tx); err != nil {
				return err
			}
		}
		return tx.Exec(fmt.Sprintf("PRAGMA user_version = %d", FormatVersion)).Error
	})
}

// Close folds the write-ahead log into the database, which keeps the next Open quick.
func (j *Journal) Close() error { return closeDB(j.db) }

func closeDB(db *gorm.DB) error {
	pool, err := db.DB()
	if err != nil {
		return err
	}
	return pool.Close()
}
