package journal

import (
	"io/fs"
	"os"
)

// access knows only the read-only attribute, which means nothing on a folder.
func access(path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() && info.Mode().Perm()&0o200 == 0 {
		return fs.ErrPermission
	}
	return err
}
