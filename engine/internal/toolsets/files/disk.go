package files

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// maxFileBytes bounds a file that is held in memory to be read or edited.
const maxFileBytes = 64 << 20

var (
	errFolder  = errors.New("is a folder; use list_dir")
	errSpecial = errors.New("is not a regular file")
	errHuge    = fmt.Errorf("is larger than the %d MiB that can be read or edited; use grep or a command", maxFileBytes>>20)
)

// openRegular opens a file without ever waiting on a pipe or a device.
func openRegular(path string) (*os.File, int64, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		err = errFolder
	case !info.Mode().IsRegular():
		err = errSpecial
	default:
		return file, info.Size(), nil
	}
	_ = file.Close()
	return nil, 0, err
}

func readDisk(path string) (content, error) {
	file, size, err := openRegular(path)
	if errors.Is(err, fs.ErrNotExist) {
		return content{}, nil
	}
	if err != nil {
		return content{}, err
	}
	defer func() { _ = file.Close() }()
	if size > maxFileBytes {
		return content{}, errHuge
	}
	var raw strings.Builder
	raw.Grow(int(size))
	if _, err := io.Copy(&raw, io.LimitReader(file, maxFileBytes+1)); err != nil {
		return content{}, err
	}
	if raw.Len() > maxFileBytes {
		return content{}, errHuge
	}
	return content{raw: raw.String(), exists: true}, nil
}

// writeDisk replaces a file in one step, so that a crash or a full disk leaves
// the old content in place.
func writeDisk(path, raw string) error {
	old, err := os.Stat(path)
	mode := fs.FileMode(0o666)
	if err == nil {
		if mode = old.Mode(); mode&0o200 == 0 {
			return errors.New("is read-only")
		}
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	temp, err := os.OpenFile(filepath.Join(dir, ".catena-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm())
	if err != nil {
		return err
	}
	_, err = temp.WriteString(raw)
	if old != nil {
		keepOwner(temp, old)
		err = cmp.Or(err, temp.Chmod(mode), temp.Sync())
	}
	if err = cmp.Or(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}
