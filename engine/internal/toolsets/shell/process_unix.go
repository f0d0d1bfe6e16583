//go:build unix

package shell

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// isolate gives the command a session of its own. Its whole process group can
// then be stopped, and a password prompt fails instead of waiting on our terminal.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// SIGTERM comes first so that programs such as git remove their lock files.
	cmd.Cancel = func() error { return signalTree(cmd.Process.Pid, syscall.SIGTERM) }
}

func killRest(cmd *exec.Cmd) { _ = signalTree(cmd.Process.Pid, syscall.SIGKILL) }

// signalTree signals a command's group and, where /proc lists them, the
// processes of its session that have left the group, as timeout(1) does.
func signalTree(leader int, signal syscall.Signal) error {
	err := syscall.Kill(-leader, signal)
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		if pid <= 0 {
			continue
		}
		if session, _ := unix.Getsid(pid); session == leader {
			if group, _ := unix.Getpgid(pid); group != leader {
				_ = syscall.Kill(pid, signal)
			}
		}
	}
	return err
}

func groupLives(cmd *exec.Cmd) bool { return syscall.Kill(-cmd.Process.Pid, 0) == nil }

func signalName(state *os.ProcessState) string {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return unix.SignalName(status.Signal())
	}
	return ""
}
