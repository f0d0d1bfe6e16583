package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/catena/catena/schemas"
)

const maxVarFileBytes = 64 << 20

func (f *RunFlags) setVarFromFile(assignment string) error {
	name, path, _ := strings.Cut(assignment, "=")
	if name == "" || path == "" {
		return errors.New("write it as name=path")
	}
	text, err := readVarFile(path)
	if err != nil {
		return err
	}
	return f.setVar(name + "=" + text)
}

// readVarFile reads a file as a chain's prompt is read. It may be a pipe.
func readVarFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.LimitReader(file, maxVarFileBytes+1))
	if err = errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	if len(data) > maxVarFileBytes {
		return "", fmt.Errorf("the file is larger than the limit of %d MiB", maxVarFileBytes>>20)
	}
	text, err := schemas.ReadText(data)
	return schemas.AsTyped(text), err
}
