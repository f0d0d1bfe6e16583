package session

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/internal/conversation"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/redact"
)

// Rename gives a session a title, even one that is open elsewhere. It returns the
// title as stored: on one line, cut to a title's length, and less its secrets.
func (h *Home) Rename(id, title string) (string, error) {
	title = conversation.Title(engine.RunStarted{Typed: redact.New(h.Secrets()...).Text(title)})
	if title == "" {
		return "", fmt.Errorf("%w: a title cannot be empty", ErrBadChoice)
	}
	store, err := h.store()
	if err != nil {
		return "", err
	}
	h.mu.Lock()
	open := h.open[id]
	h.mu.Unlock()
	if open != nil {
		return title, open.rename(store, title)
	}
	row, err := store.Session(id)
	if err != nil {
		return "", err
	}
	if pin := h.planPin(archive.InfoOf(row), row.Choices); pin != nil {
		maps.Copy(pin, row.Choices)
		if err := store.SetChoices(id, pin); err != nil {
			return "", err
		}
	}
	return title, store.SetTitle(id, title)
}

func (s *Session) rename(store *journal.Journal, title string) error {
	// This also stores a session that is new.
	if err := s.choose(s.home.planPin(s.Info(), s.chosen())); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := store.SetTitle(s.id, title); err != nil {
		return err
	}
	s.row.Title = title
	return nil
}

// planPin gives the choice that keeps a plan with its session, if the plan's file is known only by the session's title.
func (h *Home) planPin(info archive.Info, choices map[string]string) map[string]string {
	file := h.archive.PlanFile(info, choices)
	if _, err := os.Lstat(file); err != nil || choices[archive.PlanFileKey] != "" {
		return nil
	}
	return map[string]string{archive.PlanFileKey: filepath.Base(file)}
}
