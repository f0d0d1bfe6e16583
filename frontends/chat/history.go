package chat

import (
	"slices"
	"strings"

	"github.com/catena/catena/engine/session"
)

const maxHistoryEntry = 16 << 10

// A history has the earlier messages, and keeps each new one with its session.
type history struct {
	entries []string
	// back is how far Up has gone, and draft what was in the input before that.
	back  int
	draft string
	// failed stops the saving, once its failure has been told.
	failed bool
}

func (h *history) load(s *session.Session) (err error) {
	h.entries, err = s.TypedBefore()
	for i, entry := range h.entries {
		h.entries[i] = Printable(entry)
	}
	h.failed = err != nil
	return err
}

// remember adds an entry until the program ends, and reports whether it is news.
func (h *history) remember(entry string) bool {
	h.back = 0
	if n := len(h.entries); n > 0 && h.entries[n-1] == entry {
		return false
	}
	h.entries = append(h.entries, entry)
	return true
}

// save keeps an entry for next time, unless it starts with a space.
func (h *history) save(s *session.Session, entry string) error {
	if h.failed || strings.HasPrefix(entry, " ") {
		return nil
	}
	err := s.KeepTyped(entry)
	h.failed = err != nil
	return err
}

// step moves to an older entry, or with -1 a newer one, from what the input holds now.
func (h *history) step(by int, current string) (entry string, moved bool) {
	to := h.back + by
	if to < 0 || to > len(h.entries) {
		return "", false
	}
	if h.back == 0 {
		h.draft = current
	}
	if h.back = to; to == 0 {
		return h.draft, true
	}
	return h.entries[len(h.entries)-to], true
}

// search gives the entries that hold a text, newest first.
func (h *history) search(text string) (found []candidate) {
	seen := map[string]bool{}
	text = strings.ToLower(text)
	for _, entry := range slices.Backward(h.entries) {
		if !seen[entry] && strings.Contains(strings.ToLower(entry), text) {
			seen[entry], found = true, append(found, candidate{text: entry})
		}
	}
	return found
}
