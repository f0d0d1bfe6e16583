package launcher

import (
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"unsafe"
)

// Flag, a plan's file and the command's words are the arguments that start a launcher. It starts the others.
const (
	Flag       = "--catena-sandbox"
	WardenFlag = Flag + "-warden"
	ProxyFlag  = Flag + "-proxy"
)

// Failed is the exit code of a command that did not run, as it could not be confined.
const Failed = 125

// NoNamespaces begins the error of a machine that withholds user namespaces.
const NoNamespaces = "no namespaces could be made"

// The files that the warden and the proxy inherit.
const (
	// NotesFD is the plan's file, which the warden empties.
	NotesFD = 3 + iota
	// LineFD joins the warden to the launcher, which sends the number of each signal. The warden may
	// send files, which the proxy then has from this number on. At last it sends an [End].
	LineFD
)

// PassedOn are the signals that reach the command.
var PassedOn = []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM, syscall.SIGWINCH}

// An End tells how a command ended.
type End [3]byte

// NewEnd also takes whether the warden lingers, as it does while the command has left processes behind.
func NewEnd(status syscall.WaitStatus, lingers bool) End {
	end := End{byte(status >> 8), byte(status)}
	if lingers {
		end[2] = 1
	}
	return end
}

func (e End) status() syscall.WaitStatus {
	return syscall.WaitStatus(e[0])<<8 | syscall.WaitStatus(e[1])
}

func (e End) lingers() bool { return e[2] == 1 }

func init() {
	if len(os.Args) > 1 && os.Args[1] == Flag {
		Fail(launch(os.Args[2:]))
	}
}

// Fail ends a process that could not confine its command.
func Fail(err error) {
	_, _ = os.Stderr.WriteString("sandbox: the command did not run: " + err.Error() + "\n")
	syscall.Exit(Failed)
}

// launch returns only if the command could not be confined.
func launch(args []string) error {
	if len(args) < 2 {
		return errors.New(Flag + " is for Catena's own use")
	}
	notes, err := syscall.Open(args[0], syscall.O_RDWR|syscall.O_APPEND|syscall.O_CLOEXEC, 0)
	if err != nil {
		return &os.PathError{Op: "open", Path: args[0], Err: err}
	}
	line, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_SEQPACKET|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	warden, err := startSelf(slices.Concat([]string{WardenFlag}, args[1:]), namespaces(), 0, 1, 2, notes, line[1])
	if err != nil {
		return errors.New(NoNamespaces + ": " + err.Error())
	}
	closeAll(line[1], 0)
	go passSignals(line[0])
	end, told, err := awaitEnd(line[0], notes)
	if err != nil {
		return err
	}
	var stat syscall.Stat_t
	if told && syscall.Fstat(notes, &stat) == nil && stat.Size == 0 {
		_ = syscall.Unlink(args[0]) // else it goes in a day or two
	}
	status := end.status()
	switch {
	case !told:
		status = reap(warden)
	case !end.lingers() && inContainer():
		reap(warden) // it takes a while, but not every container has a process 1 that would clear an orphan away
	}
	endAs(status)
	return nil
}

func namespaces() *syscall.SysProcAttr {
	const setPCap, netBindService, netAdmin, sysPtrace, sysAdmin = 8, 10, 12, 19, 21 // of capabilities(7)
	return &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID | syscall.CLONE_NEWIPC,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}},
		// None of these overrides a file's mode, which thus binds the warden as it would the command.
		AmbientCaps: []uintptr{sysAdmin, netAdmin, netBindService, sysPtrace, setPCap},
	}
}

// quickStart spares a start the threads and memory that Go and the C library would set up for a long life.
var quickStart = []string{"GOMAXPROCS=1", "GODEBUG=decoratemappings=0,updatemaxprocs=0", "MALLOC_ARENA_MAX=1"}

func startSelf(args []string, sys *syscall.SysProcAttr, files ...int) (pid int, err error) {
	attr := &syscall.ProcAttr{Env: slices.Concat(quickStart, LoaderEnv()), Sys: sys}
	for _, file := range files {
		attr.Files = append(attr.Files, uintptr(file))
	}
	return syscall.ForkExec("/proc/self/exe", slices.Concat([]string{"catena"}, args), attr)
}

// LoaderEnv is all the environment that the program needs to start again.
func LoaderEnv() []string {
	if path, ok := os.LookupEnv("LD_LIBRARY_PATH"); ok {
		return []string{"LD_LIBRARY_PATH=" + path}
	}
	return []string{}
}

func passSignals(line int) {
	signals := make(chan os.Signal, len(PassedOn))
	signal.Notify(signals, PassedOn...)
	for received := range signals {
		if number, ok := received.(syscall.Signal); ok {
			_ = syscall.Sendmsg(line, []byte{byte(number)}, nil, nil, syscall.MSG_NOSIGNAL) // the warden may have ended
		}
	}
}

// awaitEnd starts the proxy if the warden asks for it. A warden that fails or is killed tells of no end.
func awaitEnd(line, notes int) (end End, told bool, err error) {
	const mostFiles = 253 // that Linux passes at once
	for {
		n, files, err := Receive(line, end[:], mostFiles)
		switch {
		case errors.Is(err, syscall.ECONNRESET): // it left a signal unread, and its last message is yet to come
		case err != nil || len(files) == 0:
			return end, n == len(end), err
		default:
			if err := startProxy(notes, files); err != nil {
				return end, false, err
			}
		}
	}
}

// Receive reads the next message of a Unix socket, and the files that come with it.
func Receive(socket int, message []byte, mostFiles int) (n int, files []int, err error) {
	const sizeOfFile = 4
	control, size := make([]byte, syscall.CmsgSpace(sizeOfFile*mostFiles)), 0
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		n, size, _, _, err = syscall.Recvmsg(socket, message, control, syscall.MSG_CMSG_CLOEXEC)
	}
	if err != nil {
		return 0, nil, err
	}
	parts, err := syscall.ParseSocketControlMessage(control[:size])
	if err == nil && len(parts) > 0 {
		files, err = syscall.ParseUnixRights(&parts[0])
	}
	return n, files, err
}

func startProxy(notes int, files []int) error {
	defer closeAll(files...)
	null, err := syscall.Open(os.DevNull, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	// In a session of its own it outlasts a signal that the command handles.
	_, err = startSelf([]string{ProxyFlag}, &syscall.SysProcAttr{Setsid: true}, slices.Concat([]int{null, null, null, notes}, files)...)
	return err
}

// inContainer reports whether process 1 may be another than the machine's own.
func inContainer() bool {
	const firstPIDNamespace = 0xEFFFFFFC // Linux's PROC_PID_INIT_INO
	var stat syscall.Stat_t
	return syscall.Stat("/proc/self/ns/pid", &stat) != nil || stat.Ino != firstPIDNamespace
}

func reap(pid int) (status syscall.WaitStatus) {
	for {
		if _, err := syscall.Wait4(pid, &status, 0, nil); err == nil {
			return status
		} else if !errors.Is(err, syscall.EINTR) {
			return Failed << 8
		}
	}
}

func endAs(status syscall.WaitStatus) {
	if !status.Signaled() {
		syscall.Exit(status.ExitStatus())
	}
	// Go's own handler would print a trace, or ignore the signal.
	var defaultAction [4]uint64
	const sizeOfMask = 8
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(status.Signal()), uintptr(unsafe.Pointer(&defaultAction)), 0, sizeOfMask, 0, 0)
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_DUMPABLE, 0, 0)
	_ = syscall.Tgkill(os.Getpid(), syscall.Gettid(), status.Signal())
	syscall.Exit(128 + int(status.Signal()))
}

func closeAll(files ...int) {
	for _, file := range files {
		_ = syscall.Close(file)
	}
}
