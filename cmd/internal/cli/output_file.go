package cli

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// checkWritable tries what [replaceFile] will do, and leaves nothing behind.
func checkWritable(path string) error {
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("there is no folder %s", filepath.Dir(path))
	}
	info, err := os.Stat(path)
	switch {
	case path == "" || err == nil && info.IsDir():
		return errors.New("name a file")
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return nil
	default:
		existing, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return fmt.Errorf("%w: close it if it is open in a spreadsheet, or name another file", err)
		}
		if err := existing.Close(); err != nil {
			return err
		}
	}
	temp, err := createBeside(throughLinks(path))
	if err != nil {
		return fmt.Errorf("no file can be made in %s: %w", filepath.Dir(throughLinks(path)), errors.Unwrap(err))
	}
	return errors.Join(temp.Close(), os.Remove(temp.Name()))
}

// replaceFile leaves the old content or the new, whatever happens. A device or a pipe is just written to.
func replaceFile(path string, write func(io.Writer) error) error {
	old, statErr := os.Stat(path)
	if statErr == nil && !old.Mode().IsRegular() {
		device, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(writeBuffered(device, write), device.Close())
	}
	path = throughLinks(path)
	temp, err := createBeside(path)
	if err != nil {
		return err
	}
	if statErr == nil {
		_ = temp.Chmod(old.Mode().Perm()) // some file systems have no modes
	}
	if err = errors.Join(writeBuffered(temp, write), temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return nil
}

func writeBuffered(file io.Writer, write func(io.Writer) error) error {
	buffered := bufio.NewWriter(file)
	if err := write(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

// createBeside makes a file with the mode of any new one, which os.CreateTemp does not.
func createBeside(path string) (*os.File, error) {
	return os.OpenFile(filepath.Join(filepath.Dir(path), ".catena-"+rand.Text()[:10]+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

func throughLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
