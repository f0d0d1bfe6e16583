// Package dbcopy lets a SQLite database be read without a byte of it changing.
// Even a read-only connection writes to the files beside a database in WAL mode.
package dbcopy

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// suffixes name the files that hold a database's content.
var suffixes = [...]string{"", "-wal", "-journal"}

// ErrBusy says that the database changed during each try to copy it.
var ErrBusy = errors.New("another program keeps writing to it: try again when that is idle")

// With calls use with the path of a private copy, which is then removed.
func With(path string, use func(copied string) error) (err error) {
	if path, err = filepath.EvalSymlinks(path); err != nil { // the log lies beside the link's target
		return err
	}
	dir, err := os.MkdirTemp("", "catena-db-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	copied := filepath.Join(dir, "local.db")
	for range 5 {
		before := stamps(path)
		for _, suffix := range suffixes {
			if err := copyFile(path+suffix, copied+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		if stamps(path) == before {
			return use(copied)
		}
	}
	return ErrBusy
}

type stamp struct{ size, changed int64 }

func stamps(path string) (all [len(suffixes)]stamp) {
	for i, suffix := range suffixes {
		if info, err := os.Stat(path + suffix); err == nil {
			all[i] = stamp{info.Size(), info.ModTime().UnixNano()}
		}
	}
	return all
}

func copyFile(from, to string) error {
	if err := os.RemoveAll(to); err != nil {
		return err
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
