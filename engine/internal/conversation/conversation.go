// Package conversation derives what a session's model knows from the session's
// events. Live and stored events go through the same code, so a reopened
// session sends the same history as one that never closed.
package conversation

import (
	"slices"
	"sync"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/llm"
)

// A State is a session's history and the file versions it has seen. It is safe for concurrent use.
type State struct {
	mu       sync.Mutex
	messages []*llm.Message
	// results answer the calls of the last message, in their order. They join
	// the messages only when another follows, since a resumed run may still fill them in.
	results []engine.CallResult
	seen    map[string]string
	turn    turn
	runs    int
}

// A turn is what must be known of the latest run to resume it, or to take part of it back.
type turn struct {
	run       string
	prompted  int // messages up to and including the prompt
	lastReply *engine.Replied
	overflow  bool
}

// Reads reports whether [State.Apply] has a use for events of a type.
func Reads(eventType string) bool {
	switch eventType {
	case engine.StepStarted{}.Type(), engine.StepEnded{}.Type(), journal.Began{}.Type(),
		engine.LaneStarted{}.Type(), engine.LaneEnded{}.Type(),
		engine.CallDecided{}.Type(), engine.CallStarted{}.Type():
		return false
	}
	return true
}

// Apply takes the session's next record into account.
func (s *State) Apply(r journal.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch e := r.Event.(type) {
	case engine.RunStarted:
		if s.promptOverflowed() {
			s.dropLast()
		}
		if e.Prompt != nil {
			s.add(e.Prompt.Message())
		}
		s.runs++
		s.turn = turn{run: r.Run, prompted: len(s.messages)}
	case engine.RunResumed:
		s.turn.overflow = false
		if last := s.turn.lastReply; last != nil && (last.Interrupted || last.At == e.Retry) {
			s.dropLast()
		}
	case engine.MessageAdded:
		s.add(e.Message)
	case engine.Replied:
		if e.Keep {
			s.add(e.Message)
			s.turn.lastReply = &e
		}
	case journal.GenerateFailed:
		s.turn.overflow = e.Overflow
	case engine.CallEnded:
		s.applyResult(e)
	case engine.RunEnded:
		if text := e.Text + string(e.JSON); e.Keep && text != "" {
			s.add(&llm.Message{Role: llm.Assistant, Content: text})
		}
	}
}

// promptOverflowed reports a prompt too large to be answered, which would fail every later turn too.
func (s *State) promptOverflowed() bool {
	return s.turn.overflow && s.turn.prompted > 0 && s.turn.prompted == len(s.messages)
}

func (s *State) add(message *llm.Message) {
	s.messages = append(s.answered(s.messages), message)
	s.results = make([]engine.CallResult, len(message.CallTools))
	s.turn.lastReply = nil
}

func (s *State) dropLast() {
	s.messages = slices.Clip(s.messages[:len(s.messages)-1])
	s.results, s.turn.lastReply = nil, nil
}

// answered appends a result for each call of the last message, real or not.
func (s *State) answered(messages []*llm.Message) []*llm.Message {
	for i, result := range s.results {
		messages = append(messages, result.Message(s.messages[len(s.messages)-1].CallTools[i]))
	}
	return messages
}

func (s *State) applyResult(e engine.CallEnded) {
	if e.Saw != nil {
		if s.seen == nil {
			s.seen = map[string]string{}
		}
		s.seen[e.Saw.Path] = e.Saw.Digest
	}
	for i := range s.results {
		if e.Keep && s.messages[len(s.messages)-1].CallTools[i].ID == e.CallID {
			s.results[i] = e.CallResult
		}
	}
}

// Input returns the history that the latest turn starts from, its prompt included.
func (s *State) Input() *engine.History {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &engine.History{Messages: slices.Clip(s.messages[:s.turn.prompted])}
}

// IsFirstRun reports whether the latest run is the session's first.
func (s *State) IsFirstRun() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.runs == 1
}

// LastRun returns the id of the session's latest run, or "".
func (s *State) LastRun() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.turn.run
}

// LastSeen returns the digest of the version of a file that the session last read or wrote, or "".
func (s *State) LastSeen(path string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seen[path]
}
