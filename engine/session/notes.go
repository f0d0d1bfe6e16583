package session

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

const maxNotesBytes = 64 << 10

// projectNotes returns the nearest AGENTS.md at or above dir.
func projectNotes(dir string) string {
	for {
		if text, ok := readText(filepath.Join(dir, "AGENTS.md"), maxNotesBytes); ok {
			return strings.TrimSpace(text)
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// readText returns the start of a regular text file, and says if there is more.
func readText(path string, maxBytes int64) (string, bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	file, err := os.Open(path)
	if err != nil {
		return "", false
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes))
	if err == nil {
		data, err = schemas.DecodeText(data)
	}
	if err != nil || slices.Contains(data, 0) {
		return "", false
	}
	text := strings.ToValidUTF8(string(data), "\uFFFD")
	if info.Size() > maxBytes {
		text += "\n[truncated: the file goes on]"
	}
	return text, true
}
