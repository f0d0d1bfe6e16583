package effects

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/schemas"
)

const (
	maxNotesBytes = 64 << 10
	cutMark       = "\n[truncated: the file goes on]"
)

// Notes returns the nearest AGENTS.md that may be read, at or above the
// setup's folder. The remarks tell the person what the model does not get.
func (s *Setup) Notes() (notes string, remarks []string) {
	for dir, below := s.opts.Dir, ""; dir != below; dir, below = filepath.Dir(dir), dir {
		path := filepath.Join(dir, "AGENTS.md")
		if _, err := os.Lstat(path); err != nil {
			continue
		}
		text, err := readNotes(s.screen, path)
		if err != nil {
			remarks = append(remarks, fmt.Sprintf("%s is not given to the model: %v.", path, err))
			continue
		}
		if strings.HasSuffix(text, cutMark) {
			remarks = append(remarks, fmt.Sprintf("The model is given only the first %d KiB of %s. Move the details to other files, and name them there.", maxNotesBytes>>10, path))
		}
		return strings.TrimSpace(text), remarks
	}
	return "", remarks
}

func readNotes(s screen, path string) (text string, err error) {
	switch dir, project := filepath.Dir(path), config.ProjectDir(s.dir); {
	case dir == userHome():
		err = s.ofUser(path)
	case toolkit.Within(project, dir):
		err = s.ofProject(path)
	default:
		err = s.within(linkBoundary(dir), path)
	}
	if err != nil {
		return "", err
	}
	return ReadText(path, maxNotesBytes)
}

// ReadText returns the start of a regular text file, and says if there is more.
func ReadText(path string, maxBytes int64) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes))
	if err == nil {
		data, err = schemas.DecodeText(data)
	}
	if err != nil {
		return "", err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("it is not text")
	}
	text := strings.ToValidUTF8(string(data), "\uFFFD")
	if info.Size() > maxBytes {
		text += cutMark
	}
	return text, nil
}
