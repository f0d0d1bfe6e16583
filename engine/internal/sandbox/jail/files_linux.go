package jail

import (
	"errors"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// OpenFlags has the calls that are handed over if they open for a change, with the index of their flags.
var OpenFlags = map[string]uint32{"open": 1, "openat": 2}

// HandedOver are the calls that are always handed over. Not every architecture has all.
var HandedOver = []string{"creat", "truncate", "mkdir", "mkdirat", "mknod", "mknodat", "unlink", "unlinkat", "rmdir",
	"rename", "renameat", "renameat2", "link", "linkat", "symlink", "symlinkat", "bind", "connect"}

func (r *request) carryOut() error {
	const here = unix.AT_FDCWD
	p := r.parameters
	switch r.calls[r.number] {
	case "open":
		return r.open(here, p[0], int(int32(p[1])), p[2])
	case "openat":
		return r.open(int32(p[0]), p[1], int(int32(p[2])), p[3])
	case "creat":
		return r.open(here, p[0], unix.O_CREAT|unix.O_WRONLY|unix.O_TRUNC, p[1])
	case "truncate":
		return r.truncate(p[0], int64(p[1]))
	case "mkdir":
		return r.make(here, p[0], p[1]&^unix.S_IFMT|unix.S_IFDIR)
	case "mkdirat":
		return r.make(int32(p[0]), p[1], p[2]&^unix.S_IFMT|unix.S_IFDIR)
	case "mknod":
		return r.make(here, p[0], p[1])
	case "mknodat":
		return r.make(int32(p[0]), p[1], p[2])
	case "unlink":
		return r.remove(here, p[0], 0)
	case "rmdir":
		return r.remove(here, p[0], unix.AT_REMOVEDIR)
	case "unlinkat":
		return r.remove(int32(p[0]), p[1], int(int32(p[2])))
	case "rename":
		return r.rename(here, p[0], here, p[1], 0)
	case "renameat":
		return r.rename(int32(p[0]), p[1], int32(p[2]), p[3], 0)
	case "renameat2":
		return r.rename(int32(p[0]), p[1], int32(p[2]), p[3], uint(uint32(p[4])))
	case "link":
		return r.link(here, p[0], here, p[1], 0)
	case "linkat":
		return r.link(int32(p[0]), p[1], int32(p[2]), p[3], p[4])
	case "symlink":
		return r.symlink(p[0], here, p[1])
	case "symlinkat":
		return r.symlink(p[0], int32(p[1]), p[2])
	case "bind":
		return r.bind(p[1], int(int32(p[2])))
	case "connect":
		return r.connect(int(int32(p[0])), p[1], int(int32(p[2])))
	}
	return unix.ENOSYS
}

// A spot is an open file, or an entry of an open folder, in a mount that the broker writes in.
type spot struct {
	file  int
	entry string
	// path is where the kernel says it is, whatever links led there.
	path    string
	guarded bool
}

// locate finds an open file, or its entry, and refuses it if it is protected.
func (r *request) locate(file int, entry string) (spot, error) {
	stat, err := statOf(file, "")
	if err != nil {
		return spot{}, errKernel
	}
	mount, writable := r.mounts[stat.Mnt_id]
	if writable && isFree(mount, r.planned) {
		return spot{}, errKernel
	}
	if writable {
		if err := r.exclude(); err != nil {
			return spot{}, err
		}
	}
	path, err := os.Readlink(ownFile(file))
	if err != nil {
		return spot{}, errKernel
	}
	if entry != "" {
		path = strings.TrimSuffix(path, "/") + "/" + strings.TrimRight(entry, "/")
	}
	switch {
	case !writable && strings.HasPrefix(path, "/") && !Within("/dev", path) && !Within("/proc", path):
		r.note(NotWritable, path)
		r.leftAsItWas(path)
		return spot{}, errKernel
	case !writable || mount.Kind == Guarded && !Within(mount.Path, path): // a folder above it was moved
		return spot{}, errKernel
	case mount.Kind == Guarded && r.guard.Protects(path):
		r.leftAsItWas(path)
		return spot{file: file, entry: entry}, r.refuse(Protected, path)
	case mount.Kind == Guarded:
		r.copies.watch(path)
	}
	return spot{file, entry, path, mount.Kind == Guarded}, nil
}

// parent opens the folder that a name's last part is in. That part keeps its slashes, which ask for a folder.
func (r *request) parent(n name) (dir int, entry string, err error) {
	cut := strings.LastIndexByte(strings.TrimRight(n.path, "/"), '/') + 1
	entry = n.path[cut:]
	if bare := strings.TrimRight(entry, "/"); bare == "" || bare == "." || bare == ".." {
		return -1, "", errKernel
	}
	dir, err = r.find(name{n.from, n.path[:cut] + "."}, unix.O_DIRECTORY)
	return dir, entry, err
}

// entryAt locates the entry that a path in the thread's memory names. If it is to be new, one that exists is the kernel's to refuse.
func (r *request) entryAt(from int32, address uint64, isNew bool) (spot, error) {
	n, err := r.nameAt(from, address)
	if err != nil {
		return spot{}, err
	}
	dir, entry, err := r.parent(n)
	if err != nil {
		return spot{}, err
	}
	if isNew && (spot{file: dir, entry: entry}).kind() != 0 {
		return spot{}, unix.EEXIST
	}
	return r.locate(dir, entry)
}

// kind gives the type of what is at a spot, or 0.
func (s spot) kind() uint16 {
	stat, err := statOf(s.file, strings.TrimRight(s.entry, "/"))
	if err != nil {
		return 0
	}
	return stat.Mode & unix.S_IFMT
}

type inode struct {
	major, minor uint32
	number       uint64
}

func inodeOf(stat *unix.Statx_t) inode { return inode{stat.Dev_major, stat.Dev_minor, stat.Ino} }

// sharesContent reports whether a file may have a name that is out of bounds, as the files that pnpm and uv install do.
func (r *request) sharesContent(s spot, stat *unix.Statx_t) bool {
	names := stat.Nlink
	if strings.HasSuffix(s.path, " (deleted)") {
		names++
	}
	_, own := r.linked.Load(inodeOf(stat))
	return s.guarded && isKind(stat, unix.S_IFREG) && names > 1 && !own
}

// mayChange judges a change to the content of an open file.
func (r *request) mayChange(file int) (*unix.Statx_t, error) {
	s, err := r.locate(file, "")
	if err != nil {
		return nil, err
	}
	stat, err := statOf(file, "")
	if err == nil && r.sharesContent(s, stat) {
		err = r.refuse(HardLinked, s.path)
	}
	return stat, err
}

func (r *request) open(from int32, address uint64, flags int, mode uint64) error {
	n, err := r.nameAt(from, address)
	if err != nil || flags&unix.O_PATH != 0 {
		return errKernel
	}
	const mostLinks, onlyNew = 40, unix.O_CREAT | unix.O_EXCL
	follow := flags & (unix.O_NOFOLLOW | unix.O_DIRECTORY)
	if flags&onlyNew == onlyNew {
		follow |= unix.O_NOFOLLOW
	}
	for range mostLinks {
		file, err := r.find(n, follow)
		switch {
		case err == nil && flags&onlyNew == onlyNew:
			return unix.EEXIST
		case err == nil:
			return r.reopen(file, flags, mode)
		case flags&unix.O_CREAT == 0 || !errors.Is(err, unix.ENOENT):
			return err
		}
		dir, entry, err := r.parent(n)
		if err != nil {
			return err
		}
		var target [unix.PathMax]byte
		if size, err := unix.Readlinkat(dir, entry, target[:]); err == nil && follow&unix.O_NOFOLLOW == 0 {
			n = name{dir, r.asThread(string(target[:size]))} // a link to a file that is yet to be made
			continue
		}
		if entry == "index.lock" { // git is about to add files
			if removed, _ := r.removeCopies(); removed {
				return unix.EACCES
			}
		}
		s, err := r.locate(dir, entry)
		if err != nil {
			return err
		}
		if by := r.checkouts.leftFilesBehind(); by != 0 && by != r.thread && r.isIndexLock(s.path) {
			return unix.EACCES
		}
		if err := r.hand(dir, entry, flags|unix.O_EXCL, mode); !errors.Is(err, unix.EEXIST) {
			return err
		}
	}
	return unix.ELOOP
}

func (r *request) reopen(file, flags int, mode uint64) error {
	stat, err := r.mayChange(file)
	if err != nil {
		return err
	}
	flags &^= unix.O_CREAT | unix.O_NOFOLLOW
	switch {
	case isKind(stat, unix.S_IFREG), isKind(stat, unix.S_IFDIR) && flags&unix.O_TMPFILE == unix.O_TMPFILE:
		return r.hand(unix.AT_FDCWD, ownFile(file), flags, mode)
	case isKind(stat, unix.S_IFIFO):
		return r.later(func(r *request) error { return r.hand(unix.AT_FDCWD, ownFile(file), flags, mode) })
	}
	return errKernel
}

// hand opens a file, and makes it the result of the thread's call.
func (r *request) hand(dir int, entry string, flags int, mode uint64) error {
	umask := 0
	if flags&(unix.O_CREAT|unix.O_TMPFILE) != 0 {
		var err error
		if umask, err = r.umask(); err != nil {
			return err
		}
	}
	file, err := retry(func() (int, error) {
		return unix.Openat(dir, entry, flags|unix.O_CLOEXEC|unix.O_NOCTTY, uint32(mode)&^uint32(umask))
	})
	if err != nil {
		return err
	}
	// The thread goes on only once this copy is closed: a program that is open for writing cannot be run.
	given := handover{id: r.id, file: uint32(file), fileFlags: uint32(flags & unix.O_CLOEXEC)}
	number, err := retry(func() (int, error) { return r.control(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&given)) })
	closeAll(file)
	r.result = number
	return err
}

func (r *request) truncate(address uint64, size int64) error {
	n, err := r.nameAt(unix.AT_FDCWD, address)
	if err != nil {
		return err
	}
	file, err := r.find(n, 0)
	if err != nil {
		return err
	}
	if _, err := r.mayChange(file); err != nil {
		return err
	}
	return unix.Truncate(ownFile(file), size)
}

// make makes a folder, a pipe or an empty file.
func (r *request) make(from int32, address, mode uint64) error {
	s, err := r.entryAt(from, address, true)
	if err != nil {
		return err
	}
	umask, err := r.umask()
	if err != nil {
		return err
	}
	switch masked := uint32(mode) &^ uint32(umask); mode & unix.S_IFMT {
	case unix.S_IFDIR:
		return unix.Mkdirat(s.file, s.entry, masked)
	case unix.S_IFCHR, unix.S_IFBLK:
		return unix.EPERM
	default:
		return unix.Mknodat(s.file, s.entry, masked, 0)
	}
}

// mayBeLink refuses a link that comes to or leaves a place where it decides what a protected name means.
func (r *request) mayBeLink(s spot) error {
	if s.guarded && r.guard.leadsOn(s.path) {
		return r.refuse(Protected, s.path)
	}
	return nil
}

func (r *request) remove(from int32, address uint64, flags int) error {
	s, err := r.entryAt(from, address, false)
	if errors.Is(err, unix.EACCES) && s.entry != "" && s.kind() == 0 {
		return unix.ENOENT // rm -f has nothing to do
	}
	if err == nil && s.kind() == unix.S_IFLNK {
		err = r.mayBeLink(s)
	}
	if err != nil {
		return err
	}
	if err = unix.Unlinkat(s.file, s.entry, flags); errors.Is(err, unix.EBUSY) && flags == 0 { // it is masked or frozen
		r.leftAsItWas(s.path)
	}
	return err
}

func (r *request) symlink(targetAddress uint64, from int32, address uint64) error {
	target, err := r.text(targetAddress)
	if err != nil {
		return err
	}
	s, err := r.entryAt(from, address, true)
	if err == nil {
		err = r.mayBeLink(s)
	}
	if err != nil {
		return err
	}
	return unix.Symlinkat(target, s.file, s.entry)
}

func (r *request) rename(oldFrom int32, oldAddress uint64, newFrom int32, newAddress uint64, flags uint) error {
	source, err := r.entryAt(oldFrom, oldAddress, false)
	if err != nil {
		return err
	}
	target, err := r.entryAt(newFrom, newAddress, false)
	if err != nil {
		return err
	}
	if flags&unix.RENAME_WHITEOUT != 0 {
		return unix.EPERM
	}
	// The target is judged too, as it is either replaced or exchanged.
	for _, move := range [...][2]spot{{source, target}, {target, source}} {
		if err := r.mayMove(move[0], move[1]); err != nil {
			return err
		}
	}
	if err = unix.Renameat2(source.file, source.entry, target.file, target.entry, flags); err == nil {
		r.renamed(source)
	}
	return err
}

func (r *request) mayMove(from, to spot) error {
	switch from.kind() {
	case unix.S_IFLNK:
		return errors.Join(r.mayBeLink(from), r.mayBeLink(to))
	case unix.S_IFDIR:
		if removed, _ := r.removeCopies(); removed { // later they would not be where they were made
			return unix.EACCES
		}
		// The next command's plan would miss a hidden file that moved while it was made.
		for _, m := range r.planned {
			if m.Kind != Frozen && Within(from.path, m.Path) {
				return r.refuse(HoldsHidden, from.path)
			}
		}
		if from.guarded && to.guarded && !r.guard.sameBelow(from.path, to.path) {
			return r.refuse(Protected, to.path)
		}
	}
	return nil
}

func (r *request) link(oldFrom int32, oldAddress uint64, newFrom int32, newAddress, flags uint64) error {
	n, err := r.nameAt(oldFrom, oldAddress)
	if err != nil {
		return err
	}
	file, follow := n.from, unix.O_NOFOLLOW
	if flags&unix.AT_SYMLINK_FOLLOW != 0 {
		follow = 0
	}
	if n.path != "" || flags&unix.AT_EMPTY_PATH == 0 {
		if file, err = r.find(n, follow); err != nil {
			return err
		}
	}
	source, err := r.locate(file, "")
	if err != nil {
		return err
	}
	target, err := r.entryAt(newFrom, newAddress, true)
	if err == nil && source.kind() == unix.S_IFLNK {
		err = r.mayBeLink(target)
	}
	if err != nil {
		return err
	}
	if stat, err := statOf(file, ""); err == nil && !r.sharesContent(source, stat) {
		r.linked.Store(inodeOf(stat), true)
	}
	return unix.Linkat(unix.AT_FDCWD, ownFile(file), target.file, target.entry, unix.AT_SYMLINK_FOLLOW)
}
