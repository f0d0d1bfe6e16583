package session

import (
	"slices"
	"sync"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/attach"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/slash"
	"github.com/catena/catena/engine/redact"
)

// Steer queues a message for the turn that is going on, and returns at once. The conversation's
// model gets it before its next request, and an [engine.Steered] event marks the place.
//
// A turn may end without taking it. It takes no slash command, nor what is queued behind one. So
// when [Session.Prompt] returns, call [Session.TakeQueued], and send or keep what that gives.
func (s *Session) Steer(prompt engine.Prompt) {
	if len(prompt) == 0 {
		return
	}
	s.queue.mu.Lock()
	defer s.queue.mu.Unlock()
	s.queue.waiting = append(s.queue.waiting, slices.Clone(prompt))
}

// Queued lists the messages of [Session.Steer] that no turn has taken, oldest first.
func (s *Session) Queued() []engine.Prompt {
	s.queue.mu.Lock()
	defer s.queue.mu.Unlock()
	return slices.Clone(s.queue.waiting)
}

// TakeQueued is [Session.Queued], and empties the queue. No model gets what it returns.
func (s *Session) TakeQueued() []engine.Prompt {
	s.queue.mu.Lock()
	defer s.queue.mu.Unlock()
	waiting := s.queue.waiting
	s.queue.waiting = nil
	return waiting
}

// A messageQueue holds what the person has sent during a turn, as it was sent.
type messageQueue struct {
	mu      sync.Mutex
	waiting []engine.Prompt
	// unsettled are those that a pass has taken, and whose [engine.Steered] is not yet in the journal.
	unsettled []engine.Prompt
}

// next gives the oldest message as a model may read it, or nil.
func (q *messageQueue) next(vault *effects.Vault) engine.Prompt {
	prompt := q.take()
	if prompt == nil {
		return nil
	}
	return redact.Value(vault.Entering, attach.Read(prompt))
}

func (q *messageQueue) take() engine.Prompt {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		return nil
	}
	_, text := slash.Read(q.waiting[0])
	if text != nil {
		q.unsettled, q.waiting = append(q.unsettled, q.waiting[0]), q.waiting[1:]
	}
	return text
}

// settle notes that the oldest message taken is in the transcript.
func (q *messageQueue) settle() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.unsettled = q.unsettled[min(1, len(q.unsettled)):]
}

// endPass queues again what a pass took and never delivered, as when it was cancelled
// during a hook. A run that waits delivers it from its record when it goes on.
func (q *messageQueue) endPass(outcome engine.Outcome) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if outcome != engine.Waiting {
		q.waiting = slices.Concat(q.unsettled, q.waiting)
	}
	q.unsettled = nil
}
