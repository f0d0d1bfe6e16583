package session

import (
	"github.com/catena/catena/engine/internal/typed"
	"github.com/catena/catena/engine/redact"
)

func (h *Home) typed() typed.History { return typed.History{Dir: h.config.Dir} }

// TypedBefore gives what was lately typed at a terminal's prompt in any session, oldest first.
func (s *Session) TypedBefore() ([]string, error) { return s.home.typed().Latest() }

// KeepTyped adds to what [Session.TypedBefore] gives, until this session is deleted.
func (s *Session) KeepTyped(text string) error {
	if s.setsSecret(text) {
		return nil
	}
	return s.home.typed().Add(s.id, redact.Only(s.secrets()...).Text(text))
}
