package worktree

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const folderMode = 0o755

// carriedFolders are copied though git ignores them, since tests and hooks need them. A link to the
// original would be quicker, but an install would write through it, and a workspace's packages
// would lead back to the checkout, so that the tests would pass or fail on the wrong code.
var carriedFolders = []string{"node_modules", "vendor", ".venv", "venv", ".yarn", ".bundle", ".catena", ".contenox"}

// A copier copies a checkout. Its names are as git gives them, from the top.
type copier struct {
	from, to string
	home     string // left out, unless it is ""
	// copied are the files that git does not ignore, and carried the folders that it does.
	copied, carried []string
}

// repository copies the checkout in a folder, and the submodules and other repositories inside it.
func (c *copier) repository(ctx context.Context, source checkout, folder string) error {
	names, err := source.files(ctx, "--cached", "--others")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(c.to, folder), folderMode); err != nil {
		return err
	}
	disk := newSurvey(c.from)
	slices.Sort(names)
	for _, name := range slices.Compact(names) { // a file in conflict is listed for each side
		if err := c.listed(ctx, disk, path.Join(folder, name)); err != nil {
			return err
		}
	}
	ignored, err := source.files(ctx, "--others", "--ignored", "--directory")
	if err != nil {
		return err
	}
	for _, name := range ignored {
		if name = path.Join(folder, name); slices.Contains(carriedFolders, path.Base(name)) || c.isVirtualEnv(name) {
			if err := c.carry(ctx, name); err != nil {
				return err
			}
		}
	}
	if err := c.emptyFolders(ctx, source, folder); err != nil {
		return err
	}
	return source.cloneInto(ctx, filepath.Join(c.to, folder))
}

// emptyFolders makes the untracked folders that hold no file, into which a script may expect to write.
func (c *copier) emptyFolders(ctx context.Context, source checkout, folder string) error {
	untracked, err := source.files(ctx, "--others", "--directory")
	if err != nil {
		return err
	}
	for _, name := range untracked {
		if inner := path.Join(folder, name); strings.HasSuffix(name, "/") && !c.isHome(inner) {
			if err := os.MkdirAll(filepath.Join(c.to, inner), folderMode); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *copier) isHome(name string) bool {
	return c.home != "" && strings.HasPrefix(name+"/", c.home+"/")
}

func (c *copier) isVirtualEnv(folder string) bool {
	return exists(filepath.Join(c.from, folder, "pyvenv.cfg"))
}

func (c *copier) listed(ctx context.Context, disk survey, name string) error {
	info, err := disk.stat(name)
	switch {
	case err != nil || info == nil || c.isHome(name):
		return err
	case isFile(info):
		c.copied = append(c.copied, name)
		return c.file(ctx, name, info)
	case info.IsDir() && exists(filepath.Join(c.from, name, ".git")):
		inner, err := openCheckout(ctx, filepath.Join(c.from, name))
		if err != nil {
			return err
		}
		return c.repository(ctx, inner, name)
	case info.IsDir(): // a submodule that is not checked out
		return os.MkdirAll(filepath.Join(c.to, name), folderMode)
	}
	return nil
}

func (c *copier) carry(ctx context.Context, folder string) error {
	c.carried = append(c.carried, folder)
	isVirtualEnv := c.isVirtualEnv(folder)
	return filepath.WalkDir(filepath.Join(c.from, folder), func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, _ := below(c.from, file)
		if c.isHome(name) {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil || !isFile(info) || exists(filepath.Join(c.to, name)) {
			return err
		}
		if err := c.file(ctx, name, info); err != nil || !isVirtualEnv || !info.Mode().IsRegular() {
			return err
		}
		return c.rehouse(name)
	})
}

// rehouse points a virtual environment's scripts and editable installs, which hold absolute paths, at the copy.
func (c *copier) rehouse(name string) error {
	if path.Base(path.Dir(name)) != "bin" && path.Ext(name) != ".pth" && path.Ext(name) != ".egg-link" && !strings.HasPrefix(path.Base(name), "__editable__") {
		return nil
	}
	file := filepath.Join(c.to, name)
	text, err := os.ReadFile(file)
	if err != nil || bytes.IndexByte(text, 0) >= 0 || !bytes.Contains(text, []byte(c.from)) {
		return err
	}
	var pairs []string
	for _, end := range []string{string(filepath.Separator), "\n", `"`, "'"} {
		pairs = append(pairs, c.from+end, c.to+end)
	}
	moved := strings.NewReplacer(pairs...).Replace(string(text) + "\n")
	return errors.Join(os.Chmod(file, 0o700), os.WriteFile(file, []byte(strings.TrimSuffix(moved, "\n")), 0o600))
}

func (c *copier) file(ctx context.Context, name string, info fs.FileInfo) error {
	from, to := filepath.Join(c.from, name), filepath.Join(c.to, name)
	if err := errors.Join(ctx.Err(), os.MkdirAll(filepath.Dir(to), folderMode)); err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return c.link(from, to)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source) // where the file system can, this shares the blocks
	return errors.Join(err, target.Close())
}

// link keeps a link within the checkout within the copy, and one that leads out of it leading to the same place.
func (c *copier) link(from, to string) error {
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	if filepath.IsAbs(target) {
		target = Move(target, c.from, c.to)
	} else if _, inside := below(c.from, filepath.Join(filepath.Dir(from), target)); !inside {
		target = filepath.Join(filepath.Dir(from), target)
	}
	return os.Symlink(target, to)
}

// isFile holds for what git can store.
func isFile(info fs.FileInfo) bool {
	return info != nil && (info.Mode().IsRegular() || info.Mode()&fs.ModeSymlink != 0)
}

// A survey finds files as git does, which follows no link to a folder.
type survey struct {
	top      string
	isFolder map[string]bool
}

func newSurvey(top string) survey { return survey{top, map[string]bool{".": true}} }

// stat gives nil for a name that is not there.
func (s survey) stat(name string) (fs.FileInfo, error) {
	if !filepath.IsLocal(name) {
		return nil, nil
	}
	folder := path.Dir(name)
	if _, known := s.isFolder[folder]; !known {
		info, err := s.stat(folder)
		if err != nil {
			return nil, err
		}
		s.isFolder[folder] = info != nil && info.IsDir()
	}
	if !s.isFolder[folder] {
		return nil, nil
	}
	info, err := os.Lstat(filepath.Join(s.top, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return info, err
}
