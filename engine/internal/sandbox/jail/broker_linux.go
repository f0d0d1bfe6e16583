package jail

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/catena/catena/engine/internal/sandbox/launcher"
)

// A broker is the part of the warden that answers the calls which seccomp hands over.
type broker struct {
	listener  int
	calls     map[int32]string
	guard     *Guard
	mounts    root
	planned   []Mount
	peers     *peers
	copies    copies
	checkouts checkouts
	// locks has the project's lock file, opened for each worker.
	locks []int

	noted  sync.Map // of lines
	linked sync.Map // of the inodes all of whose names the command has given them
}

func newBroker(plan *Plan) (*broker, error) {
	b := &broker{calls: map[int32]string{}, guard: &plan.Guard, planned: plan.Mounts, copies: copies{changed: map[string]bool{}}}
	b.checkouts.refused = map[uint32][]string{}
	b.guard.follow("/") // from now on it is only read
	for _, call := range plan.Calls {
		b.calls[int32(call.Number)] = call.Name
	}
	const workers = 2
	for range workers {
		lock, err := unix.Open(plan.Lock, unix.O_RDONLY|unix.O_CREAT|unix.O_CLOEXEC, 0o600)
		if err != nil {
			return nil, &os.PathError{Op: "open", Path: plan.Lock, Err: err}
		}
		b.locks = append(b.locks, lock)
	}
	var err error
	b.peers, err = joinPeers(plan.Peers)
	return b, err
}

// These are the kernel's seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd.
type (
	notification struct {
		id         uint64
		thread, _  uint32
		number     int32
		_          uint32
		_          uint64
		parameters [6]uint64
	}
	response struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}
	handover struct {
		id                             uint64
		flags, file, number, fileFlags uint32
	}
)

// A request is one call of a confined thread, which waits for the answer.
type request struct {
	notification
	*broker
	lock   int
	locked bool
	result int
	opened []int // are closed with the answer
}

var (
	// errKernel leaves a call to the kernel, and so to Landlock.
	errKernel = errors.New("left to the kernel")
	// errLater says that a call will get its answer from another goroutine.
	errLater = errors.New("answered later")
)

func (b *broker) serve() {
	// This spares each call a change of CPU. Kernels before 6.6 do without.
	_ = unix.IoctlSetInt(b.listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	for _, lock := range b.locks {
		go func() {
			for {
				r := &request{broker: b, lock: lock}
				switch _, err := b.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&r.notification)); {
				case err == nil:
					r.answer(r.carryOut())
				case !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.EINTR):
					syscall.Exit(launcher.Failed)
				case await(b.listener, unix.POLLIN, 0)&unix.POLLHUP != 0: // the last process has ended
					return
				}
			}
		}()
	}
}

func (b *broker) control(operation uintptr, argument unsafe.Pointer) (int, error) {
	result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(b.listener), operation, uintptr(argument))
	if errno != 0 {
		return 0, errno
	}
	return int(result), nil
}

func (r *request) answer(err error) {
	r.unlock()
	closeAll(r.opened...)
	reply := response{id: r.id, value: int64(r.result)}
	errno := unix.EACCES
	switch {
	case errors.Is(err, errLater):
		return
	case errors.Is(err, errKernel):
		reply.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	case err != nil:
		errors.As(err, &errno)
		reply.errno = -int32(errno)
	}
	// An error means that the thread was killed.
	_, _ = retry(func() (int, error) { return r.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply)) })
}

// later finishes a call that may block, without holding up the others.
func (r *request) later(finish func(*request) error) error {
	r.unlock()
	rest := *r
	r.opened = nil
	go func() { rest.answer(finish(&rest)) }()
	return errLater
}

// exclude keeps all wardens of the project from changing names until the answer, so that what was judged is what is acted on.
func (r *request) exclude() error {
	_, err := retry(func() (int, error) { return 0, unix.Flock(r.lock, unix.LOCK_EX) })
	r.locked = err == nil
	return err
}

func (r *request) unlock() {
	if r.locked {
		_ = unix.Flock(r.lock, unix.LOCK_UN) // cannot fail on an open file
		r.locked = false
	}
}

func (b *broker) note(refusal Refusal, what string) {
	const mostBytes = 64 << 10
	line := refusal.Note(what)
	var stat unix.Stat_t
	if unix.Fstat(notesFD, &stat) != nil || stat.Size > mostBytes {
		return
	}
	if _, seen := b.noted.LoadOrStore(line, true); !seen {
		_, _ = unix.Write(notesFD, []byte(line)) // the refusal stands without it
	}
}

func (b *broker) refuse(refusal Refusal, what string) error {
	b.note(refusal, what)
	return unix.EACCES
}

func (r *request) proc() string { return "/proc/" + strconv.Itoa(int(r.thread)) }

// read gives as much of the thread's memory at an address as there is, up to a size.
func (r *request) read(address uint64, size int) []byte {
	data := make([]byte, size)
	local := unix.Iovec{Base: unsafe.SliceData(data)}
	local.SetLen(size)
	n, err := unix.ProcessVMReadv(int(r.thread), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address), Len: size}}, 0)
	if err != nil {
		return nil
	}
	return data[:n]
}

func (r *request) text(address uint64) (string, error) {
	text, _, ends := bytes.Cut(r.read(address, unix.PathMax), []byte{0})
	if !ends {
		return "", errKernel
	}
	return string(text), nil
}

func (r *request) umask() (int, error) { return r.field("/status", "Umask", 8) }

// field gives a number from the start of one of the thread's files in /proc.
func (r *request) field(name, field string, base int) (int, error) {
	file, err := r.keep(unix.Open(r.proc()+name, unix.O_RDONLY|unix.O_CLOEXEC, 0))
	if err != nil {
		return 0, err
	}
	var start [256]byte
	if _, err := unix.Read(file, start[:]); err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(start[:]), "\n"+field+":\t")
	digits, _, _ := strings.Cut(rest, "\n")
	number, err := strconv.ParseInt(digits, base, 32)
	return int(number), err
}

func (r *request) keep(file int, err error) (int, error) {
	if err == nil {
		r.opened = append(r.opened, file)
	}
	return file, err
}

// A name is a path as a call gives it, and the open folder that it starts from.
type name struct {
	from int
	path string
}

// nameAt reads a path from the thread's memory. It starts from one of the thread's files, or from its folder.
func (r *request) nameAt(from int32, address uint64) (name, error) {
	path, err := r.text(address)
	if err != nil {
		return name{}, err
	}
	return r.named(from, path)
}

func (r *request) named(from int32, path string) (name, error) {
	if strings.HasPrefix(path, "/") {
		return name{unix.AT_FDCWD, r.asThread(path)}, nil
	}
	start := "/cwd"
	if from != unix.AT_FDCWD {
		start = "/fd/" + strconv.Itoa(int(from))
	}
	file, err := r.find(name{unix.AT_FDCWD, r.proc() + start}, 0)
	return name{file, path}, err
}

// asThread rewrites the paths that mean something else to each process.
func (r *request) asThread(path string) string {
	for _, own := range [...][2]string{{"/proc/self", ""}, {"/proc/thread-self", ""}, {"/dev/fd", "/fd"}, {"/dev/stdout", "/fd/1"}, {"/dev/stderr", "/fd/2"}} {
		if Within(own[0], path) {
			return r.proc() + own[1] + path[len(own[0]):]
		}
	}
	return path
}

// find opens what a name leads to, for its place alone. If that fails the kernel will say why.
func (r *request) find(n name, flags int) (int, error) {
	file, err := r.keep(unix.Openat(n.from, n.path, unix.O_PATH|unix.O_CLOEXEC|flags, 0))
	if err != nil {
		return -1, errors.Join(errKernel, err)
	}
	return file, nil
}
