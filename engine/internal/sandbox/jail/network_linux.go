package jail

import (
	"fmt"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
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

// sendListeners gives the launcher the proxy's sockets, and a pipe that ends when the warden does.
func sendListeners(plan *Plan) error {
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC); err != nil {
		return err
	}
	files := []int{pipe[0]}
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

// receiveFiles gives the files of the next message, and none if the sender has ended.
func receiveFiles(line, most int) ([]int, error) {
	const sizeOfFile = 4
	control := make([]byte, unix.CmsgSpace(sizeOfFile*most))
	n, err := retry(func() (int, error) {
		_, n, _, _, err := unix.Recvmsg(line, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
		return n, err
	})
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	return unix.ParseUnixRights(&messages[0])
}

func startProxy(plan *Plan, line, planFile, notes int) error {
	files, err := receiveFiles(line, len(plan.Ports)+2)
	if len(files) == 0 {
		return err // without an error the warden has failed, and says why
	}
	defer closeAll(files...)
	null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	// In a session of its own it outlasts a signal that the command handles.
	_, err = startSelf([]string{proxyFlag}, plan.ProxyEnv, &syscall.SysProcAttr{Setsid: true},
		slices.Concat([]int{null, null, null, files[0], planFile, notes}, files[1:])...)
	return err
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
	plan, err := inheritedPlan()
	if err != nil {
		fail(err)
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
}
