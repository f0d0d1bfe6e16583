// Package starter writes the files that a user starts from: a project's example, and a new chain. It overwrites nothing.
package starter

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/catena/catena/engine/config"
)

// A File is one to write.
type File struct {
	Path string
	text string
}

// createAll writes all of the files or none.
func createAll(files []File) error {
	for i, file := range files {
		if err := file.create(); err != nil {
			for _, made := range files[:i] {
				err = errors.Join(err, os.Remove(made.Path))
			}
			return err
		}
	}
	return nil
}

func (f File) create() error {
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return config.Refusef("%s exists already: move it, or pick another name", f.Path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(f.text)
	return errors.Join(err, file.Close())
}

func isThere(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
