package chat

import (
	"errors"
	"strings"

	"github.com/catena/catena/engine/session"
)

const maxHistoryEntry = 16 << 10

// A history gives the line editor the earlier prompts, and keeps each new one with its session.
type history struct {
	session *session.Session
	entries []string
	// err is why a prompt could not be saved. Once that is told, failed stops the saving.
	err    error
	failed bool
}

// use names the session that the next prompts are for. The first brings the earlier ones.
func (h *history) use(s *session.Session) {
	if h.session == nil {
		h.entries, h.err = s.TypedBefore()
		for i, entry := range h.entries {
			h.entries[i] = Printable(entry)
		}
	}
	h.session = s
}

// Write adds a prompt. One that starts with a space, or is very long, stays out of the file.
func (h *history) Write(entry string) (int, error) {
	if n := len(h.entries); n > 0 && h.entries[n-1] == entry {
		return n, nil
	}
	h.entries = append(h.entries, entry)
	if !h.failed && !strings.HasPrefix(entry, " ") && len(entry) <= maxHistoryEntry {
		h.err = h.session.KeepTyped(entry)
	}
	return len(h.entries), nil
}

func (h *history) GetLine(i int) (string, error) {
	if i < 0 || i >= len(h.entries) {
		return "", errors.New("no such entry in the history")
	}
	return h.entries[i], nil
}

func (h *history) Len() int  { return len(h.entries) }
func (h *history) Dump() any { return h.entries }
