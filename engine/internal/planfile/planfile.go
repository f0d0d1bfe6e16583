// Package planfile names and reads the document that the agent writes in plan mode.
package planfile

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"unicode"

	"github.com/catena/catena/engine/internal/effects"
)

const maxBytes = 256 << 10

// Name gives the name of a session's file.
func Name(title, session string) string {
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	return strings.TrimPrefix(fmt.Sprintf("%.40s-%.6s.md", strings.Join(words[:min(len(words), 5)], "-"), session), "-")
}

// Read gives the whole plan, or "" if there is none yet.
func Read(path string) (string, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("the plan %s is not read, since it is a link or no regular file; remove it", path)
	case info.Size() > maxBytes:
		return "", fmt.Errorf("the plan %s is over %d KiB; shorten it", path, maxBytes>>10)
	}
	text, err := effects.ReadText(path, maxBytes)
	if err != nil {
		return "", fmt.Errorf("the plan %s is not read: %w", path, err)
	}
	return text, nil
}

// Digest tells one version of a plan from another.
func Digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }
