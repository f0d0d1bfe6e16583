package effects

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
)

// disk is how a policy learns where the names in a shell line lead.
type disk struct{}

func (disk) Resolve(path string) (string, error) {
	resolved, err := toolkit.Resolve("", path)
	if errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG) {
		return path, nil // it can name no file
	}
	return resolved, err
}

func (disk) ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }

// binaries is how a policy learns which program a name runs.
type binaries struct {
	// variables are as in a [tools.Env].
	variables []string
}

// LookPath gives up at a relative folder of PATH, since what that holds depends on where the command runs.
func (b binaries) LookPath(name string) (string, error) {
	folders, _ := toolkit.SearchPath(b.variables)
	for _, folder := range folders {
		if !filepath.IsAbs(folder) {
			return "", fmt.Errorf("PATH holds the relative folder %q", folder)
		}
		if found, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return found, nil
		}
	}
	return "", errors.New("it is not on PATH")
}

// SHA256 reads the file each time: a size and a time can be forged.
func (binaries) SHA256(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	digest := sha256.New()
	if _, err := io.Copy(digest, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}
