package jail

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// MaskText is what a hidden file seems to hold. To most readers of settings it is a comment.
const MaskText = "# hidden by the sandbox\n"

// maskText gives the start of a mask of some size. Cut very short, [MaskText] could be anybody's comment.
func maskText(size int64) string {
	text := MaskText
	if size < int64(len("# hidden")) {
		text = "#~hidden"
	}
	return text[:min(size, int64(len(text)))]
}

// NoMounts begins the error of a machine that gives user namespaces no rights.
const NoMounts = "nothing could be mounted"

// stock is where the files are made that masks and texts show.
const stock = "/run/sandbox"

func devices() (mounts []Mount) {
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		mounts = append(mounts, Mount{ReadOnly, "/dev/" + name, "/dev/" + name})
	}
	return append(mounts, Mount{Link, "/dev/ptmx", "pts/ptmx"}, Mount{Link, "/dev/fd", "/proc/self/fd"},
		Mount{Link, "/dev/stdin", "fd/0"}, Mount{Link, "/dev/stdout", "fd/1"}, Mount{Link, "/dev/stderr", "fd/2"})
}

// A root is a sandbox's file system, as its writable mounts by their IDs.
type root map[uint64]Mount

// buildRoot replaces the file system with one of the mounts alone.
func buildRoot(planned []Mount) (root, error) {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return nil, fmt.Errorf("%s: %w", NoMounts, err)
	}
	mounts := slices.Concat(devices(), planned)
	trees := make([]int, len(mounts))
	for i, m := range mounts {
		if m.Kind == ReadOnly || m.Kind == Guarded || m.Kind == Scratch {
			var err error
			if trees[i], err = copyTree(m.Source, m.Kind == ReadOnly); err != nil {
				return nil, fmt.Errorf("%s: %w", m.Source, err)
			}
		}
	}
	if err := enterEmptyRoot(); err != nil {
		return nil, fmt.Errorf("%s: %w", NoMounts, err)
	}
	writable := root{}
	for i, m := range mounts {
		if m.Kind == Guarded || m.Kind == Scratch {
			stat, err := statOf(trees[i], "")
			if err != nil {
				return nil, err
			}
			writable[stat.Mnt_id] = m
		}
		if err := writable.place(m, trees[i], stock+"/"+strconv.Itoa(i)); err != nil {
			return nil, fmt.Errorf("mount %s: %w", m.Path, err)
		}
	}
	return writable, unix.MountSetattr(unix.AT_FDCWD, "/", 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

// enterEmptyRoot makes the new root over /dev, as every machine has that folder.
func enterEmptyRoot() error {
	const plain = unix.MS_NOSUID | unix.MS_NODEV
	if err := unix.Mount("tmpfs", "/dev", "tmpfs", plain, "mode=755"); err != nil {
		return err
	}
	for _, m := range []struct {
		path, kind, options string
		flags               uintptr
	}{
		{"/proc", "proc", "", plain | unix.MS_NOEXEC | unix.MS_RDONLY}, // root needs no capability to write in /proc/sys
		{"/dev/pts", "devpts", "ptmxmode=666", unix.MS_NOSUID},
		{"/dev/shm", "tmpfs", "", plain},
	} {
		if err := errors.Join(os.MkdirAll("/dev"+m.path, 0o755), unix.Mount(m.kind, "/dev"+m.path, m.kind, m.flags, m.options)); err != nil {
			return fmt.Errorf("%s: %w", m.path, err)
		}
	}
	if err := errors.Join(os.MkdirAll("/dev"+stock, 0o755), unix.Chdir("/dev")); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	return unix.Unmount(".", unix.MNT_DETACH)
}

// openExactly refuses links, which another command may have put in the way since the plan was made.
func openExactly(name string) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, name, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

func copyTree(source string, readOnly bool) (int, error) {
	file, err := openExactly(source)
	if err != nil {
		return -1, err
	}
	defer closeAll(file)
	const whole = unix.AT_EMPTY_PATH | unix.AT_RECURSIVE
	tree, err := unix.OpenTree(file, "", whole|unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	if err == nil && readOnly {
		err = unix.MountSetattr(tree, "", whole, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	}
	return tree, err
}

// place carries out one mount. It may make a file named spare.
func (r root) place(m Mount, tree int, spare string) (err error) {
	switch m.Kind {
	case Link:
		if target, _ := os.Readlink(m.Path); target == m.Source {
			return nil
		}
		return r.makeAt(m.Path, func(dir int, name string) error { return unix.Symlinkat(m.Source, dir, name) })
	case Text:
		if err = os.WriteFile(spare, []byte(m.Source), 0o444); err == nil {
			tree, err = copyTree(spare, true)
		}
	case Frozen:
		tree, err = copyTree(m.Path, true)
	case Mask:
		if err = makeMask(m.Path, spare); err == nil {
			tree, err = copyTree(spare, true)
		}
	case ReadOnly, Guarded, Scratch:
	}
	if errors.Is(err, unix.ENOENT) && (m.Kind == Frozen || m.Kind == Mask) {
		return nil
	} else if err != nil {
		return err
	}
	defer closeAll(tree)
	stat, err := statOf(tree, "")
	if err != nil {
		return err
	}
	target, err := r.openOrMake(m.Path, isKind(stat, unix.S_IFDIR))
	if err != nil {
		return err
	}
	defer closeAll(target)
	return unix.MoveMount(tree, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

// makeMask gives a file's mask its size and mode, lest git take it for changed.
// A folder's mask is closed, not empty, lest git take its files for deleted.
func makeMask(hidden, mask string) error {
	info, err := os.Lstat(hidden)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return os.Mkdir(mask, 0)
	}
	const mostPadding = 64 << 10
	text := append([]byte(maskText(info.Size())), bytes.Repeat([]byte{'\n'}, int(min(info.Size(), mostPadding)))...)
	if err := os.WriteFile(mask, text, 0o600); err != nil {
		return err
	}
	return errors.Join(os.Truncate(mask, info.Size()), os.Chmod(mask, info.Mode().Perm()))
}

func (r root) openOrMake(name string, isDir bool) (int, error) {
	if file, err := openExactly(name); !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ELOOP) {
		return file, err
	}
	err := r.makeAt(name, func(dir int, base string) error {
		if isDir {
			return unix.Mkdirat(dir, base, 0o755)
		}
		return unix.Mknodat(dir, base, unix.S_IFREG|0o644, 0)
	})
	if err != nil {
		return -1, err
	}
	return openExactly(name)
}

// makeAt makes the folders above a path, and then the path unless it is there.
func (r root) makeAt(name string, create func(dir int, base string) error) error {
	dir, err := r.openOrMake(path.Dir(name), true)
	if err != nil {
		return err
	}
	defer closeAll(dir)
	if stat, err := statOf(dir, path.Base(name)); err == nil && isKind(stat, unix.S_IFLNK) && r[stat.Mnt_id].Kind == Scratch {
		_ = unix.Unlinkat(dir, path.Base(name), 0) // an earlier command left it; if it stays, it is not followed
	}
	if err := create(dir, path.Base(name)); !errors.Is(err, unix.EEXIST) {
		return err
	}
	return nil
}

// statOf describes an entry of a folder, not following a link, or with no name the open file itself.
func statOf(file int, name string) (*unix.Statx_t, error) {
	var stat unix.Statx_t
	err := unix.Statx(file, name, unix.AT_EMPTY_PATH|unix.AT_SYMLINK_NOFOLLOW, unix.STATX_TYPE|unix.STATX_INO|unix.STATX_NLINK|unix.STATX_MNT_ID, &stat)
	return &stat, err
}

func isKind(stat *unix.Statx_t, kind uint16) bool { return stat.Mode&unix.S_IFMT == kind }

func ownFile(file int) string { return "/proc/self/fd/" + strconv.Itoa(file) }
