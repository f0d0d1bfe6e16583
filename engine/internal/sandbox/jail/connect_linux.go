package jail

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

const sizeOfFamily, largestAddress = 2, 128

// bind refuses a Unix socket at a protected name, where it would be in git's or Catena's way. The rest is left to
// the kernel, so that a socket reports the path that it was given. A race could thus make one, but it holds nothing to run.
func (r *request) bind(at uint64, size int) error {
	address := r.read(at, max(0, min(size, largestAddress)))
	if len(address) <= sizeOfFamily || binary.NativeEndian.Uint16(address) != unix.AF_UNIX {
		return errKernel
	}
	path, _, _ := bytes.Cut(address[sizeOfFamily:], []byte{0})
	n, err := r.named(unix.AT_FDCWD, string(path))
	if err != nil {
		return err
	}
	dir, entry, err := r.parent(n)
	if err == nil {
		_, err = r.locate(dir, entry)
	}
	return cmp.Or(err, errKernel)
}

// connect keeps a command from the machine's Unix sockets that have a path, which no namespace does.
// It is never left to the kernel, since Landlock would not check it again.
func (r *request) connect(number int, at uint64, size int) error {
	if size < sizeOfFamily || size > largestAddress {
		return unix.EINVAL
	}
	address := r.read(at, size)
	if len(address) != size {
		return unix.EFAULT
	}
	process, err := r.field("/status", "Tgid", 10)
	if err != nil {
		return err
	}
	socket, err := r.borrow(process, number)
	if err != nil {
		return err
	}
	path, _, _ := bytes.Cut(address[sizeOfFamily:], []byte{0})
	if binary.NativeEndian.Uint16(address) == unix.AF_UNIX && len(path) > 0 {
		file, err := r.ownSocket(string(path))
		if err != nil {
			return err
		}
		address = append(address[:sizeOfFamily], ownFile(file)+"\x00"...)
	}
	return r.later(func(r *request) error { return r.tryPeers(number, socket, address, connect(socket, address)) })
}

func connect(socket int, address []byte) error {
	if _, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(socket), uintptr(unsafe.Pointer(&address[0])), uintptr(len(address))); errno != 0 {
		return errno
	}
	return nil
}

// borrow gives a copy of a confined process's file.
func (r *request) borrow(process, number int) (int, error) {
	handle, err := r.keep(unix.PidfdOpen(process, 0))
	if err != nil {
		return -1, err
	}
	return r.keep(unix.PidfdGetfd(handle, number, 0))
}

// ownSocket opens the place of a socket that is in a folder of the sandbox's own, or that one of its processes has bound.
func (r *request) ownSocket(path string) (int, error) {
	n, err := r.named(unix.AT_FDCWD, path)
	if err != nil {
		return -1, unix.EACCES
	}
	file, err := r.keep(unix.Openat(n.from, n.path, unix.O_PATH|unix.O_CLOEXEC, 0))
	if err != nil {
		return -1, err
	}
	stat, err := statOf(file, "")
	switch {
	case err != nil:
		return -1, err
	case !isKind(stat, unix.S_IFSOCK):
		return -1, unix.ECONNREFUSED
	case r.mounts[stat.Mnt_id].Kind == Scratch || isBoundInside(inodeOf(stat)):
		return file, nil
	}
	r.note(HostSocket, path)
	return -1, unix.ECONNREFUSED
}

func isBoundInside(wanted inode) bool {
	processes, _ := os.ReadDir("/proc")
	for _, entry := range processes {
		process, _ := strconv.Atoi(entry.Name())
		if process <= 1 {
			continue
		}
		folder := "/proc/" + entry.Name() + "/fd/"
		files, _ := os.ReadDir(folder)
		for _, file := range files {
			number, _ := strconv.Atoi(file.Name())
			if target, _ := os.Readlink(folder + file.Name()); strings.HasPrefix(target, "socket:") && boundTo(process, number) == wanted {
				return true
			}
		}
	}
	return false
}

// boundTo gives the file that a process's socket is bound to, if any. The kernel tells only of sockets of this network namespace.
func boundTo(process, number int) inode {
	var r request
	defer func() { closeAll(r.opened...) }()
	socket, err := r.borrow(process, number)
	if err != nil {
		return inode{}
	}
	if family, _ := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_DOMAIN); family != unix.AF_UNIX {
		return inode{}
	}
	const openBoundFile = unix.SIOCPROTOPRIVATE // SIOCUNIXFILE
	file, err := r.keep(unix.IoctlRetInt(socket, openBoundFile))
	if err != nil {
		return inode{}
	}
	stat, err := statOf(file, "")
	if err != nil {
		return inode{}
	}
	return inodeOf(stat)
}
