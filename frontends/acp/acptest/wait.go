//go:build unix

package acptest

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const patience = 90 * time.Second

// Eventually waits until something holds. Only a fault makes that long.
func Eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// EndlessCommand starts a child that notes its id in the file "pid", and waits for it.
const EndlessCommand = "echo started; sleep 300 & echo $! > pid; wait"

// AwaitChild waits for [EndlessCommand] to start in a folder, and returns a wait for its child's end.
func AwaitChild(t *testing.T, dir string) (awaitGone func()) {
	t.Helper()
	var noted []byte
	Eventually(t, "the command's start", func() bool {
		noted, _ = os.ReadFile(filepath.Join(dir, "pid")) // it is not there at first
		return bytes.HasSuffix(noted, []byte("\n"))
	})
	pid, err := strconv.Atoi(string(bytes.TrimSpace(noted)))
	must(t, err)
	return func() {
		t.Helper()
		Eventually(t, "the command's end", func() bool { return HasEnded(pid) })
	}
}

// HasEnded says whether a process is gone.
func HasEnded(pid int) bool {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat") // an orphan may never be reaped
	return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
}
