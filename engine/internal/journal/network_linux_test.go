package journal

import (
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// Mounting NFS takes a server and root, so /proc's type stands in for it.
func TestAHomeIsJudgedByTheFilesystemThatItWouldBeMadeOn(t *testing.T) {
	networkFilesystems[unix.PROC_SUPER_MAGIC] = "NFS"
	defer delete(networkFilesystems, unix.PROC_SUPER_MAGIC)
	for home, want := range map[string]string{"/proc": "NFS", "/proc/not/made/yet": "NFS", filepath.Join("/dev", "home"): ""} {
		if got := NetworkFilesystem(home); got != want {
			t.Errorf("%s is on %q, want %q", home, got, want)
		}
	}
}
