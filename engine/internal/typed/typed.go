// Package typed keeps history.jsonl: what was typed at a terminal's prompt, for the arrow keys to bring back.
package typed

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
)

// A History is that of the home in Dir. Several processes may use it at once.
type History struct{ Dir string }

// kept is how many lines come back. The file is trimmed when it has twice as many.
const kept = 1000

// An entry is a line of the file.
type entry struct {
	// Session is empty in a line of format 1, which is a bare string.
	Session string `json:"session"`
	Text    string `json:"text"`
}

func readLine(data []byte) (line entry, ok bool) {
	ok = json.Unmarshal(data, &line.Text) == nil || json.Unmarshal(data, &line) == nil
	return line, ok
}

func (h History) path() string { return filepath.Join(h.Dir, "history.jsonl") }

// locked keeps a chat from adding to the file while another process replaces it.
func (h History) locked(work func() error) error {
	locks := filepath.Join(h.Dir, "locks")
	if err := os.MkdirAll(locks, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(locks, "history"))
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(work(), lock.Unlock())
}

// Latest gives what was lately typed at a terminal's prompt in any session, oldest first.
func (h History) Latest() (texts []string, err error) {
	data, _ := os.ReadFile(h.path()) // a file that cannot be used is reported by Add
	lines := slices.Collect(bytes.Lines(data))
	for _, data := range latest(lines) {
		if line, ok := readLine(data); ok {
			texts = append(texts, line.Text)
		}
	}
	if len(lines) > 2*kept {
		err = h.rewrite(latest)
	}
	return texts, err
}

func latest(lines [][]byte) [][]byte { return lines[max(len(lines)-kept, 0):] }

// Add adds to what [History.Latest] gives, until the session is forgotten.
func (h History) Add(session, text string) error {
	line := entry{session, text}
	return h.locked(func() error {
		file, err := os.OpenFile(h.path(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		return errors.Join(json.NewEncoder(file).Encode(line), file.Close())
	})
}

func (h History) rewrite(keep func(lines [][]byte) [][]byte) error {
	return h.locked(func() error {
		path, err := filepath.EvalSymlinks(h.path())
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		before, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		after := bytes.Join(keep(slices.Collect(bytes.Lines(before))), nil)
		if len(after) == len(before) {
			return nil
		}
		if err := os.WriteFile(path+".new", after, 0o600); err != nil {
			return errors.Join(err, os.RemoveAll(path+".new"))
		}
		return os.Rename(path+".new", path)
	})
}
