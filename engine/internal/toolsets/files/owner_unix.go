//go:build unix

package files

import (
	"os"
	"syscall"
)

// keepOwner gives a replacement the owner and group of the old file, where the
// process may: root in a container must not take over the user's files.
func keepOwner(file *os.File, old os.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(stat.Uid), int(stat.Gid))
	}
}
