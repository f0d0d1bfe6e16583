// Package worktree makes a working copy of a checkout for an isolated body, and tells what has changed in it.
//
// A worktree is a repository of its own, which borrows the checkout's objects. One that `git worktree add`
// makes shares its branches, stash, hooks and config with the user, and needs their .git to be writable.
// This one is removed by deleting a folder, and nothing that is done in it reaches the user's repository.
//
// Files are copied and compared byte for byte, with no filter or conversion of line ends. The comparison
// uses a second repository, the ledger, which lies beside the copy. So it runs nothing that the body has
// configured, and does not depend on what the body has committed, reset or deleted in its own .git.
package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A Tree is a worktree, which may be yet to be made. All its paths are absolute, with links resolved.
type Tree struct {
	// Dir holds the copy and the ledger.
	Dir string
	// Source is the top of the repository that is copied.
	Source string
}

// Top finds the top of the repository that a folder is in.
func Top(dir string) (string, error) {
	for top, below := dir, ""; top != below; top, below = filepath.Dir(top), top {
		if !exists(filepath.Join(top, ".git")) {
			continue
		}
		if isUserHome(top) { // a repository of dotfiles, to which all else that the user has is untracked
			return "", fmt.Errorf(`the repository that %s is in is your home folder, all of which a worktree would copy: run "git init" in the project's folder`, dir)
		}
		return top, nil
	}
	return "", fmt.Errorf(`a worktree needs a git repository, and %s is not in one: run "git init" there, or take "isolate" out of the task`, dir)
}

func isUserHome(dir string) bool {
	name, _ := os.UserHomeDir() // without one, Stat fails
	home, errHome := os.Stat(name)
	info, err := os.Stat(dir)
	return errHome == nil && err == nil && os.SameFile(home, info)
}

// Copy is what stands for the source. It has the same name, which some build tools go by.
func (t Tree) Copy() string { return filepath.Join(t.Dir, "copy", filepath.Base(t.Source)) }

func (t Tree) ledger() string { return filepath.Join(t.Dir, "ledger") }

// baseFile names the ledger's tree of the files as they were copied. It is written last.
func (t Tree) baseFile() string { return filepath.Join(t.Dir, "base") }

// Exists reports whether the worktree has been made, and is still there.
func (t Tree) Exists() bool { return exists(t.baseFile()) && exists(t.Copy()) }

// Make copies the source as it is, but for Catena's home if that lies in it.
// project is the folder of the source that the work is for. After an error nothing is left.
func (t Tree) Make(ctx context.Context, project, home string) (err error) {
	if err := Remove(t.Dir); err != nil { // a killed run may have left a part
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, Remove(t.Dir))
		}
	}()
	if err := os.MkdirAll(t.Dir, 0o700); err != nil {
		return err
	}
	source, err := openCheckout(ctx, t.Source)
	if err != nil {
		return err
	}
	folder, _ := below(t.Source, project)
	if source.ignores(ctx, folder) {
		return fmt.Errorf(`the repository %s ignores %s, so a worktree would lack its files: run "git init" in that folder, or stop ignoring it`, t.Source, folder)
	}
	c := copier{from: t.Source, to: t.Copy()}
	if name, inside := below(t.Source, home); inside {
		c.home = name
	}
	if err := c.repository(ctx, source, "."); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(t.Copy(), folder), folderMode); err != nil { // git lists no empty folder
		return err
	}
	if err := t.openLedger(ctx, source, c.carried); err != nil {
		return err
	}
	base, err := t.snapshot(ctx, c.copied)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(t.baseFile(), []byte(base), 0o600), os.RemoveAll(t.unusedFile()))
}

// unusedFile is empty, and tells a worktree that held no work from one that is lost.
func (t Tree) unusedFile() string { return t.Dir + ".unused" }

// Drop removes a worktree that holds no work, so that [Tree.Make] can take its place later.
func (t Tree) Drop() error {
	if err := os.WriteFile(t.unusedFile(), nil, 0o600); err != nil {
		return err
	}
	return Remove(t.Dir)
}

// Dropped reports whether the worktree has not been made since [Tree.Drop].
func (t Tree) Dropped() bool { return exists(t.unusedFile()) }

// Remove deletes a folder that may hold worktrees, even if a build has made a part of one read-only.
func Remove(dir string) error {
	if err := os.RemoveAll(dir); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // what stays closed is reported below
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// Move gives the path that stands under one folder where a path stands under another. Any other path stays as it is.
func Move(path, from, to string) string {
	if name, inside := below(from, path); inside {
		return filepath.Join(to, name)
	}
	return path
}

// below gives a path as git names it from a folder.
func below(dir, path string) (name string, inside bool) {
	name, err := filepath.Rel(dir, path)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
