package jail

import (
	"encoding/binary"
	"errors"
	"os"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/catena/catena/engine/internal/sandbox/launcher"
)

// peers let a command call a server that another command of its session has started.
//
// Each has a network namespace of its own, as a Go program cannot join another's.
// But a socket stays in the namespace where it was made. So each warden hands out
// fresh ones, at an address in a folder that no command sees. A call that its own
// loopback refuses is tried on those, and the one that connects takes the caller's place.
type peers struct {
	folder   int
	own      string
	listener int
}

var ipVersions = [...]int{unix.AF_INET, unix.AF_INET6}

func joinPeers(folder string) (*peers, error) {
	dir, err := unix.Open(folder, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: folder, Err: err}
	}
	var namespace unix.Stat_t
	if err := unix.Stat("/proc/self/ns/net", &namespace); err != nil {
		return nil, err
	}
	p := &peers{folder: dir, own: strconv.FormatUint(namespace.Ino, 10)}
	p.leave() // a warden that was killed may have had the same number
	if p.listener, err = unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0); err != nil {
		return nil, err
	}
	if err := errors.Join(unix.Bind(p.listener, p.address(p.own)), unix.Listen(p.listener, unix.SOMAXCONN)); err != nil {
		return nil, &os.PathError{Op: "listen in", Path: folder, Err: err}
	}
	return p, nil
}

func (p *peers) address(name string) unix.Sockaddr {
	return &unix.SockaddrUnix{Name: ownFile(p.folder) + "/" + name}
}

func (p *peers) leave() { _ = unix.Unlinkat(p.folder, p.own, 0) } // one that is left only refuses calls

func (p *peers) handOutSockets() {
	for {
		peer, err := retry(func() (int, error) {
			peer, _, err := unix.Accept4(p.listener, unix.SOCK_CLOEXEC)
			return peer, err
		})
		if err != nil {
			return
		}
		var sockets []int
		for _, family := range ipVersions {
			if socket, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0); err == nil {
				sockets = append(sockets, socket)
			}
		}
		_ = unix.Sendmsg(peer, []byte{0}, unix.UnixRights(sockets...), nil, unix.MSG_NOSIGNAL) // it may have ended
		closeAll(append(sockets, peer)...)
	}
}

// socketOf gives a socket in a peer's namespace, or -1.
func (r *request) socketOf(peer string, family int) int {
	line, err := r.keep(unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0))
	if err != nil || unix.Connect(line, r.peers.address(peer)) != nil || await(line, unix.POLLIN, time.Second) == 0 {
		return -1
	}
	_, sockets, _ := launcher.Receive(line, make([]byte, 1), len(ipVersions))
	r.opened = append(r.opened, sockets...)
	for i, socket := range sockets {
		if ipVersions[i] == family {
			return socket
		}
	}
	return -1
}

func await(file int, events int16, patience time.Duration) (happened int16) {
	watched := []unix.PollFd{{Fd: int32(file), Events: events}}
	_, _ = retry(func() (int, error) { return unix.Poll(watched, int(patience.Milliseconds())) }) // after an error nothing has happened
	return watched[0].Revents
}

// tryPeers follows up an attempt to connect the thread's file of that number, of which socket is a copy.
func (r *request) tryPeers(number, socket int, address []byte, attempt error) error {
	family := int(binary.NativeEndian.Uint16(address))
	if family == unix.AF_UNIX || !errors.Is(attempt, unix.ECONNREFUSED) && !errors.Is(attempt, unix.EINPROGRESS) {
		return attempt
	}
	others, _ := os.ReadDir(ownFile(r.peers.folder))
	if len(others) < 2 || errors.Is(attempt, unix.EINPROGRESS) && await(socket, unix.POLLOUT, 50*time.Millisecond)&unix.POLLERR == 0 {
		return attempt
	}
	for _, other := range others {
		if other.Name() == r.peers.own {
			continue
		}
		theirs := r.socketOf(other.Name(), family)
		if theirs < 0 || connect(theirs, address) != nil {
			continue
		}
		if noDelay, err := unix.GetsockoptInt(socket, unix.IPPROTO_TCP, unix.TCP_NODELAY); err == nil {
			_ = unix.SetsockoptInt(theirs, unix.IPPROTO_TCP, unix.TCP_NODELAY, noDelay) // only a matter of speed
		}
		flags, err := r.field("/fdinfo/"+strconv.Itoa(number), "flags", 8)
		if err = errors.Join(err, unix.SetNonblock(theirs, flags&unix.O_NONBLOCK != 0)); err != nil {
			return err
		}
		given := handover{id: r.id, flags: unix.SECCOMP_ADDFD_FLAG_SETFD, file: uint32(theirs), number: uint32(number), fileFlags: uint32(flags & unix.O_CLOEXEC)}
		_, err = retry(func() (int, error) { return r.control(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&given)) })
		return err
	}
	return attempt
}
