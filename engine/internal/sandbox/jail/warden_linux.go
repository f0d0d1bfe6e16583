package jail

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/catena/catena/engine/internal/sandbox/launcher"
)

// ward returns only if the command could not be confined.
func ward(argv []string) error {
	if os.Getpid() != 1 || len(argv) == 0 {
		return fmt.Errorf("%s is for Catena's own use", launcher.WardenFlag)
	}
	// The command gets neither the warden's memory nor any file that was left open.
	if err := errors.Join(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), unix.CloseRange(notesFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)); err != nil {
		return err
	}
	// From here on goroutines mostly sit in system calls. With too few processors a ready one waits for Go's monitor.
	runtime.GOMAXPROCS(8)
	// Catching signals and compiling the filter are slow, so they are done beside the mounts.
	signals := make(chan os.Signal, len(launcher.PassedOn))
	var catching sync.WaitGroup
	catching.Go(func() { signal.Notify(signals, launcher.PassedOn...) })
	parent := newThread()
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("%s: loopback: %w", NoMounts, err)
	}
	plan, err := takePlan()
	if err != nil {
		return err
	}
	dir, err := unix.Getwd()
	if err != nil {
		return fmt.Errorf("its folder: %w", err)
	}
	b, err := newBroker(plan)
	if err != nil {
		return err
	}
	filtered := parent.do(func() (err error) {
		b.listener, err = filterThread(plan)
		return err
	})
	umask := unix.Umask(0)
	if b.mounts, err = buildRoot(plan.Mounts); err != nil {
		return err
	}
	if err := unix.Chdir(dir); err != nil {
		return fmt.Errorf("its folder %s is not in the sandbox: %w", dir, err)
	}
	if len(plan.Hosts) > 0 {
		if err := sendListeners(plan); err != nil {
			return err
		}
	}
	if err := <-filtered; err != nil {
		return err
	}
	catching.Wait()
	if await(lineFD, 0, 0)&unix.POLLHUP != 0 {
		return errors.New("it was stopped")
	}
	var command int
	started := parent.do(func() (err error) {
		command, err = startConfined(plan, argv, umask)
		return err
	})
	close(parent)
	b.serve()
	go b.peers.handOutSockets()
	if err := <-started; err != nil {
		return err
	}
	releaseStreams()
	var ended atomic.Bool
	go relaySignals(command, signals, &ended)
	b.reap(command, &ended)
	b.removeCopies() // of the processes that the command left behind
	b.peers.leave()
	syscall.Exit(0)
	return nil
}

// A thread does jobs in turn, and ends once it is closed. Nothing else runs on it, so it can give up its rights for good.
type thread chan func()

func newThread() thread {
	t := make(thread, 1) // so that the first job does not wait for it to start
	go func() {
		runtime.LockOSThread()
		for job := range t {
			job()
		}
	}()
	return t
}

func (t thread) do(job func() error) <-chan error {
	done := make(chan error, 1)
	t <- func() { done <- job() }
	return done
}

// startConfined starts the command from the filtered thread, once the file system is built.
func startConfined(plan *Plan, argv []string, umask int) (pid int, err error) {
	if err := unix.Unshare(unix.CLONE_FS); err != nil {
		return 0, err
	}
	unix.Umask(umask)
	ruleset, flags, err := landlock.V3.NewRulesetFD(landlockRules(plan.Mounts)...)
	if err == nil {
		err = ll.LandlockRestrictSelf(ruleset, flags)
	}
	if err != nil {
		return 0, fmt.Errorf("landlock: %w", err)
	}
	return start(plan, argv), nil
}

// filterThread takes the thread's capabilities, and puts it under seccomp.
func filterThread(plan *Plan) (listener int, err error) {
	if err := dropCapabilities(); err != nil {
		return -1, fmt.Errorf("drop capabilities: %w", err)
	}
	filter := []byte(plan.Filter)
	program := unix.SockFprog{Len: uint16(len(filter) / unix.SizeofSockFilter), Filter: (*unix.SockFilter)(unsafe.Pointer(unsafe.SliceData(filter)))}
	// Once the warden has taken a call up, a signal must not restart it: it would be carried out twice.
	file, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
		unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return -1, fmt.Errorf("seccomp: %w", errno)
	}
	return int(file), nil
}

// dropCapabilities also keeps root from getting them back as it runs a program.
func dropCapabilities() error {
	for capability := uintptr(0); ; capability++ {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break
		} else if err != nil {
			return err
		}
	}
	var none [2]unix.CapUserData
	return errors.Join(unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
}

func landlockRules(mounts []Mount) []landlock.Rule {
	rules := []landlock.Rule{landlock.RODirs("/"), landlock.RWDirs("/dev").WithRefer(), landlock.PathAccess(ll.AccessFSMakeSock, "/")}
	for _, m := range mounts {
		if isFree(m, mounts) {
			rules = append(rules, landlock.RWDirs(m.Path).WithRefer())
		}
	}
	for _, stream := range []int{1, 2} { // which /dev/stdout and /dev/stderr open anew
		var stat unix.Stat_t
		if unix.Fstat(stream, &stat) == nil && (stat.Mode&unix.S_IFMT == unix.S_IFCHR || stat.Mode&unix.S_IFMT == unix.S_IFREG && stat.Nlink > 0) {
			rules = append(rules, landlock.RWFiles(ownFile(stream)))
		}
	}
	return rules
}

// isFree holds for a folder that the command changes by itself. Landlock's grant would reach a guarded mount within.
func isFree(m Mount, mounts []Mount) bool {
	for _, inner := range mounts {
		if inner.Kind == Guarded && Within(m.Path, inner.Path) {
			return false
		}
	}
	return m.Kind == Scratch
}

// start gives the command a session of its own: it then has no terminal to type into, and no group outside to signal.
func start(plan *Plan, argv []string) (pid int) {
	program := plan.Program
	if program == "" {
		program = lookUp(argv[0], plan.Env)
	}
	pid, err := syscall.ForkExec(program, argv, &syscall.ProcAttr{Env: plan.Env, Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setsid: true}})
	if err != nil {
		fmt.Fprintf(os.Stderr, "sandbox: %s: %v\n", program, err)
		const notExecutable, notFound = 126, 127 // as shells have it
		if errors.Is(err, unix.ENOENT) {
			syscall.Exit(notFound)
		}
		syscall.Exit(notExecutable)
	}
	return pid
}

func lookUp(name string, env []string) string {
	for _, variable := range env {
		if folders, ok := strings.CutPrefix(variable, "PATH="); ok && !strings.Contains(name, "/") {
			for folder := range strings.SplitSeq(folders, ":") {
				if info, err := os.Stat(folder + "/" + name); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
					return folder + "/" + name
				}
			}
		}
	}
	return name
}

// releaseStreams lets a reader see the end of the output when the command closes it.
func releaseStreams() {
	if null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0); err == nil {
		for stream := range 3 {
			_ = unix.Dup3(null, stream, 0) // both are open
		}
	}
}

// relaySignals tells two kinds apart. One sent to the launcher's group reaches
// the warden too, and is for every process. One that only the launcher reports is
// for the command alone. If the launcher is killed, so is all else.
func relaySignals(command int, direct <-chan os.Signal, ended *atomic.Bool) {
	const together = 50 * time.Millisecond
	reported := make(chan syscall.Signal)
	go func() {
		for {
			var number [1]byte
			if n, _ := retry(func() (int, error) { return unix.Read(lineFD, number[:]) }); n == 1 {
				time.AfterFunc(together, func() { reported <- syscall.Signal(number[0]) })
			} else if ended.Load() {
				return
			} else {
				syscall.Exit(launcher.Failed)
			}
		}
	}()
	sentToAll := map[os.Signal]time.Time{}
	for {
		select {
		case received := <-direct:
			if number, ok := received.(syscall.Signal); ok {
				sentToAll[number] = time.Now()
				_ = unix.Kill(-1, number)
			}
		case number := <-reported:
			if time.Since(sentToAll[number]) > 10*together && !ended.Load() {
				_ = unix.Kill(command, number)
			}
		}
	}
}

// reap reports the command's end, and returns after the last process.
func (b *broker) reap(command int, ended *atomic.Bool) {
	for {
		var status syscall.WaitStatus
		pid, err := retry(func() (int, error) { return syscall.Wait4(-1, &status, 0, nil) })
		if err != nil {
			return
		}
		if pid != command {
			continue
		}
		for pid > 0 {
			pid, err = syscall.Wait4(-1, nil, unix.WNOHANG, nil)
		}
		if _, copied := b.removeCopies(); status == 0 && (copied || b.checkouts.leftFilesBehind() != 0) {
			status = 1 << 8
		}
		lingers := err == nil
		if !lingers {
			_ = unix.Setpgid(0, 0) // lest the launcher's group seem to live on while the kernel clears the namespaces away
		}
		end := launcher.NewEnd(status, lingers)
		ended.Store(true)
		_ = unix.Send(lineFD, end[:], unix.MSG_NOSIGNAL) // the launcher may have been killed
	}
}
