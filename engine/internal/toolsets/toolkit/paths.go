package toolkit

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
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

// Locate is [Resolve] for a call's argument, where a leading ~ is the user's
// home. It follows no links if the call is judged without the disk.
func Locate(env *tools.Env, dir, path string) (string, error) {
	path, err := expandHome(env, path)
	switch {
	case err != nil:
		return "", err
	case env.NoDisk:
		return Abs(dir, path), nil
	}
	return Resolve(dir, path)
}

// UserHome returns what ~ stands for. Without the disk it is the same on every machine.
func UserHome(env *tools.Env) (string, error) {
	if env.NoDisk {
		return "/home/user", nil
	}
	return os.UserHomeDir()
}

// otherHome matches a shell's ~user, ~+ and ~-, but no file name such as ~$report.docx.
var otherHome = regexp.MustCompile(`^~([^/]+/|[\w+-]+$)`)

func expandHome(env *tools.Env, path string) (string, error) {
	slashed := filepath.ToSlash(path)
	if slashed == "~" || strings.HasPrefix(slashed, "~/") {
		home, err := UserHome(env)
		if err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
		return filepath.Join(home, path[1:]), nil
	}
	if otherHome.MatchString(slashed) {
		return "", fmt.Errorf("%s: only ~/ is expanded; write the folder out, or start with ./ if ~ is part of its name", path)
	}
	return path, nil
}

// CheckProject refuses a call whose project has been moved or removed, so that nothing makes it again.
func CheckProject(env *tools.Env) error {
	if env.NoDisk {
		return nil
	}
	return cmp.Or(CheckFolder(env.Root), CheckFolder(env.Dir))
}

// CheckFolder says that a project's folder is gone, if it is.
func CheckFolder(dir string) error {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the project's folder %s is gone; if it was moved, move it back or start again in the new place", dir)
	}
	return nil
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

// FolderOf gives the folder of the project that a path lies in: the root or one of the others.
func FolderOf(env *tools.Env, path string) (folder string, found bool) {
	for _, folder := range append([]string{env.Root}, env.Folders...) {
		if Within(folder, path) {
			return folder, true
		}
	}
	return "", false
}

// PathError words a file system's error with the name that the caller knows.
func PathError(name string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}
