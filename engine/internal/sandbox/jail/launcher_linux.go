package jail

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	wardenFlag = Flag + "-warden"
	proxyFlag  = Flag + "-proxy"
)

// The files that the warden and the proxy inherit.
const (
	// lineFD joins the warden to the launcher, and later tells the proxy of the warden's end.
	lineFD = 3 + iota
	planFD
	notesFD
	firstListenerFD
)

// passedOn are the signals that reach the command.
var passedOn = []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM, unix.SIGWINCH}

func init() {
	if len(os.Args) < 2 {
		return
	}
	switch os.Args[1] {
	case Flag:
		fail(launch(os.Args[2:]))
	case wardenFlag:
		fail(ward(os.Args[2:]))
	case proxyFlag:
		awaitCaller()
	}
}

func fail(err error) {
	fmt.Fprintln(os.Stderr, "sandbox: the command did not run:", err)
	syscall.Exit(Failed)
}

// launch returns only if the command could not be confined.
func launch(args []string) error {
	if len(args) < 2 {
		return fmt.Errorf("%s is for Catena's own use", Flag)
	}
	notes, err := os.OpenFile(args[0], os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	data, err := io.ReadAll(notes)
	if err != nil {
		return err
	}
	plan, err := decode(data)
	if err != nil {
		return err
	}
	copied, err := inMemory(data)
	if err != nil {
		return err
	}
	if err := notes.Truncate(0); err != nil { // before the warden can note anything
		return err
	}
	line, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	// The warden's goroutines mostly sit in system calls. With too few processors a ready one waits for Go's monitor.
	warden, err := startSelf(slices.Concat([]string{wardenFlag}, args[1:]), []string{"GOMAXPROCS=8"}, namespaces(), 0, 1, 2, line[1], copied, int(notes.Fd()))
	if err != nil {
		return fmt.Errorf("%s: %w", NoNamespaces, err)
	}
	closeAll(line[1], 0)
	go passSignals(line[0])
	if len(plan.Hosts) > 0 {
		if err := startProxy(plan, line[0], copied, int(notes.Fd())); err != nil {
			return err
		}
	}
	status := awaitEnd(warden, line[0])
	if info, err := notes.Stat(); err == nil && info.Size() == 0 {
		_ = os.Remove(args[0]) // else it goes with the temporary folder
	}
	endAs(status)
	return nil
}

// NoNamespaces begins the error of a machine that withholds user namespaces.
const NoNamespaces = "no namespaces could be made"

func namespaces() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWIPC,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}},
		// None of these overrides a file's mode, which thus binds the warden as it would the command.
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, unix.CAP_SYS_PTRACE, unix.CAP_SETPCAP},
	}
}

func startSelf(args, env []string, sys *syscall.SysProcAttr, files ...int) (pid int, err error) {
	attr := &syscall.ProcAttr{Env: slices.Concat(env, LoaderEnv()), Sys: sys}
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

func inMemory(data []byte) (int, error) {
	file, err := unix.MemfdCreate("plan", unix.MFD_CLOEXEC)
	if err == nil {
		_, err = unix.Write(file, data)
	}
	return file, err
}

func inheritedPlan() (*Plan, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(planFD, &stat); err != nil {
		return nil, err
	}
	data := make([]byte, stat.Size)
	if _, err := unix.Pread(planFD, data, 0); err != nil {
		return nil, err
	}
	return decode(data)
}

func passSignals(line int) {
	signals := make(chan os.Signal, len(passedOn))
	signal.Notify(signals, passedOn...)
	for received := range signals {
		if number, ok := received.(syscall.Signal); ok {
			_ = unix.Send(line, []byte{byte(number)}, unix.MSG_NOSIGNAL) // the warden may have ended
		}
	}
}

// awaitEnd gives the command's status. The warden outlives a command that leaves processes behind.
func awaitEnd(warden, line int) syscall.WaitStatus {
	var end [3]byte
	n, _ := retry(func() (int, error) { return unix.Read(line, end[:]) })
	status, lingers := syscall.WaitStatus(end[0])<<8|syscall.WaitStatus(end[1]), end[2] == 1
	if lingers {
		return status
	}
	var own syscall.WaitStatus
	_, err := retry(func() (int, error) { return syscall.Wait4(warden, &own, 0, nil) })
	switch {
	case n == len(end):
		return status
	case err != nil:
		return Failed << 8
	}
	return own
}

func endAs(status syscall.WaitStatus) {
	if !status.Signaled() {
		syscall.Exit(status.ExitStatus())
	}
	// Go's own handler would print a trace, or ignore the signal.
	var defaultAction [4]uint64
	const sizeOfMask = 8
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(status.Signal()), uintptr(unsafe.Pointer(&defaultAction)), 0, sizeOfMask, 0, 0)
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	_ = unix.Tgkill(os.Getpid(), unix.Gettid(), status.Signal())
	syscall.Exit(128 + int(status.Signal()))
}

func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err != unix.EINTR { //nolint:errorlint // a bare errno
			return n, err
		}
	}
}

func closeAll(files ...int) {
	for _, file := range files {
		_ = unix.Close(file)
	}
}
