package chat

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"strings"
)

const (
	historyEntries  = 1000
	maxHistoryEntry = 16 << 10
)

// A history keeps earlier prompts for the line editor, in a file with one JSON
// string a line. Several chats may append to it at once.
type history struct {
	path    string
	entries []string
	// err is why a prompt could not be saved.
	err error
}

func loadHistory(path string) *history {
	h := &history{path: path}
	data, _ := os.ReadFile(path) // a file that cannot be used is reported by the first Write
	lines := bytes.SplitAfter(data, []byte("\n"))
	recent := lines[max(len(lines)-1-historyEntries, 0):]
	for _, line := range recent {
		var entry string
		if json.Unmarshal(line, &entry) == nil {
			h.entries = append(h.entries, Printable(entry))
		}
	}
	if len(lines) > 2*historyEntries {
		h.err = os.WriteFile(path, bytes.Join(recent, nil), 0o600)
	}
	return h
}

// Write adds a prompt. One that starts with a space, or is very long, stays out of the file.
func (h *history) Write(entry string) (int, error) {
	if n := len(h.entries); n > 0 && h.entries[n-1] == entry {
		return n, nil
	}
	h.entries = append(h.entries, entry)
	if h.path != "" && !strings.HasPrefix(entry, " ") && len(entry) <= maxHistoryEntry {
		h.err = h.save(entry)
	}
	return len(h.entries), nil
}

func (h *history) save(entry string) error {
	file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(entry), file.Close())
}

func (h *history) GetLine(i int) (string, error) {
	if i < 0 || i >= len(h.entries) {
		return "", errors.New("no such entry in the history")
	}
	return h.entries[i], nil
}

func (h *history) Len() int  { return len(h.entries) }
func (h *history) Dump() any { return h.entries }
