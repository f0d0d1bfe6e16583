package jail

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/catena/catena/engine/internal/sandbox/launcher"
)

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer closeAll(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// listen gives a socket that listens on a port of the sandbox's loopback, for both versions of IP where there are two.
func listen(port int) (int, error) {
	var address unix.Sockaddr = &unix.SockaddrInet6{Port: port}
	socket, err := unix.Socket(unix.AF_INET6, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		address = &unix.SockaddrInet4{Port: port}
		if socket, err = unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0); err != nil {
			return -1, err
		}
	}
	if err = unix.Bind(socket, address); err == nil {
		err = unix.Listen(socket, unix.SOMAXCONN)
	}
	if err != nil {
		closeAll(socket)
		return -1, fmt.Errorf("listen on port %d: %w", port, err)
	}
	return socket, nil
}

// sendListeners gives the launcher the proxy's files: a pipe that ends when the warden does, the plan, and the sockets.
func sendListeners(plan *Plan) error {
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC); err != nil {
		return err
	}
	copied, err := unix.MemfdCreate("plan", unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	if _, err := unix.Write(copied, plan.Encode()); err != nil {
		return err
	}
	files := []int{pipe[0], copied}
	for _, port := range slices.Concat([]int{ProxyPort}, plan.Ports) {
		socket, err := listen(port)
		if err != nil {
			return err
		}
		files = append(files, socket)
	}
	defer closeAll(files...)
	return unix.Sendmsg(lineFD, []byte{0}, unix.UnixRights(files...), nil, 0)
}

// A Proxy is what a process needs to serve as a sandbox's way out.
type Proxy struct {
	Plan *Plan
	// Listeners are for [ProxyPort], and then for each of the plan's ports.
	Listeners []*os.File
	// Warden reaches its end when the sandbox does.
	Warden, Notes *os.File
}

// AsProxy is set if this process was started as a proxy. Serving takes net/http, and so is left to a later init.
var AsProxy *Proxy

// awaitCaller holds up the rest of the program's init until the proxy is needed, which is seldom.
func awaitCaller() {
	plan, err := readPlan(planFD)
	if err != nil {
		launcher.Fail(err)
	}
	for _, variable := range plan.ProxyEnv {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			launcher.Fail(err)
		}
	}
	AsProxy = &Proxy{Plan: plan, Warden: os.NewFile(lineFD, "warden"), Notes: os.NewFile(notesFD, "notes")}
	watched := []unix.PollFd{{Fd: lineFD, Events: unix.POLLIN}}
	for i := range len(plan.Ports) + 1 {
		AsProxy.Listeners = append(AsProxy.Listeners, os.NewFile(uintptr(firstListenerFD+i), "listener"))
		watched = append(watched, unix.PollFd{Fd: int32(firstListenerFD + i), Events: unix.POLLIN})
	}
	if _, err := retry(func() (int, error) { return unix.Poll(watched, -1) }); err != nil || watched[0].Revents != 0 {
		syscall.Exit(0)
	}
	runtime.SetDefaultGOMAXPROCS()
}
