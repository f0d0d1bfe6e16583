package journal

import "golang.org/x/sys/unix"

func networkKind(dir string) (string, error) {
	var info unix.Statfs_t
	if err := unix.Statfs(dir, &info); err != nil || info.Flags&unix.MNT_LOCAL != 0 {
		return "", err
	}
	return unix.ByteSliceToString(info.Fstypename[:]), nil
}
