package toolkit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/catena/catena/engine/tools"
)

const maxLinks = 40

// Abs returns path made absolute against dir, with its links left alone.
func Abs(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Resolve returns the absolute path that opening or creating path would reach.
// It follows dangling links too, and the path need not exist.
func Resolve(dir, path string) (string, error) {
	links := 0
	resolved, err := resolve(Abs(dir, path), &links)
	if err != nil {
		return "", PathError(path, err)
	}
	return resolved, nil
}

// Locate is [Resolve], unless the call is judged without the disk.
func Locate(env *tools.Env, dir, path string) (string, error) {
	if env.NoDisk {
		return Abs(dir, path), nil
	}
	return Resolve(dir, path)
}

func resolve(path string, links *int) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return resolved, err
	}
	parent, err := resolve(filepath.Dir(path), links)
	if err != nil {
		return "", err
	}
	path = filepath.Join(parent, filepath.Base(path))
	if target, err := os.Readlink(path); err == nil {
		if *links++; *links > maxLinks {
			return "", errors.New("too many links")
		}
		return resolve(Abs(parent, target), links)
	}
	return path, nil
}

// Within reports whether path is dir or lies under it. Both are absolute.
func Within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && rel != ".." && !strings.HasPrefix(rel, ".."+string(filepath.Separator))
}

// PathError words a file system's error with the name that the caller knows.
func PathError(name string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}
