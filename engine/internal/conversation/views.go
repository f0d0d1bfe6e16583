package conversation

import (
	"slices"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/redact"
)

func locked[T any](s *State, read func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return read()
}

// Input returns the history that the latest run starts from, its prompt included.
func (s *State) Input() *engine.History {
	return locked(s, func() *engine.History { return s.turn.input })
}

// History returns the conversation as it stands.
func (s *State) History() *engine.History {
	return locked(s, func() *engine.History { return s.history() })
}

// Tokens estimates what the next request would take of the window, its instructions and tools included.
func (s *State) Tokens() int {
	return locked(s, func() int {
		history := s.history()
		if history.InputTokens == 0 && len(history.Messages) > 0 { // no server has counted this history yet
			return history.Tokens() + s.overhead
		}
		return history.Tokens()
	})
}

// Runs counts the session's runs.
func (s *State) Runs() int { return locked(s, func() int { return s.runs }) }

// LastRun returns the id of the session's latest run, or "".
func (s *State) LastRun() string { return locked(s, func() string { return s.turn.run }) }

// Waiting reports whether the latest run ended for want of an answer.
func (s *State) Waiting() bool { return locked(s, func() bool { return s.turn.waiting }) }

// LastSeen returns the digest of the version of a file that the session last read or wrote, or "".
func (s *State) LastSeen(path string) string { return locked(s, func() string { return s.seen[path] }) }

// Notes returns those that Catena added to the prompts, oldest first.
func (s *State) Notes() []string {
	return locked(s, func() []string { return slices.Clip(s.notes) })
}

// Marks returns those that stand for secrets in the session's tool results.
func (s *State) Marks() []string {
	return locked(s, func() []string { return slices.Clip(s.marks) })
}

// Secrets returns those that the session's records hold.
func (s *State) Secrets() []redact.Secret {
	return locked(s, func() []redact.Secret { return slices.Clip(s.secrets) })
}
