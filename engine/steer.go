package engine

import (
	"strconv"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

// A SteeringHost is a [Host] to which a person can hand messages during a turn.
type SteeringHost interface {
	// Steering gives the next message that waits, or nil, before the request of the chat at an
	// address. It is the nth there, counted from 1. A replay gets what the first pass got.
	Steering(chat Address, n int) (Prompt, error)
}

// Steered holds a message that the person sent during a turn, at the place where it joins the conversation.
type Steered struct {
	Place
	Prompt Prompt `json:"prompt"`
	// Refused says that a hook kept it from the model. A [Noticed] follows with the reason.
	Refused bool `json:"refused,omitempty"`
}

// Type implements [Event].
func (Steered) Type() string { return "steered" }

// Steering returns the address of the nth message that the chat at a takes before its request.
func (a Address) Steering(n int) Address { return a.Part("steer" + strconv.Itoa(n)) }

// Compaction returns the address of the compaction that may come before the request of the chat at a.
func (a Address) Compaction() Address { return a.Part(compactPart) }

// takesSteering reports whether the step's model is the one that the person is talking to.
//
// A message may enter only where a prompt does, at the chain's first task. A chain that
// screens or routes its input before any chat would otherwise be bypassed.
func (s *step) takesSteering(history *History) bool {
	return s.top && s.features.Conversation && s.task == s.graph.Tasks[0] &&
		s.show() == chains.ShowAnswer && history.epoch > 0 && history.epoch == s.epoch
}

// withSteering adds what the person has sent since the last request. Every call in the history has its result by now.
func (s *step) withSteering(history *History) (*History, error) {
	host, listens := s.host.(SteeringHost)
	if !listens || !s.takesSteering(history) {
		return history, nil
	}
	for n := 1; ; n++ {
		prompt, err := host.Steering(s.at, n)
		if err != nil || prompt == nil {
			return history, err
		}
		steered, err := s.steer(s.at.Steering(n), history, prompt)
		if err != nil {
			return history, err
		}
		history = steered
	}
}

// steer puts a message to the prompt hooks, and adds it to the history unless one objects.
func (s *step) steer(at Address, history *History, prompt Prompt) (*History, error) {
	message := prompt.Message()
	heard, err := s.fire(s.host, at, hookInput{Event: OnPrompt, Prompt: message.Content})
	if err != nil {
		return nil, err
	}
	if err := s.host.Emit(Steered{Place{at}, prompt, heard.objected}); err != nil {
		return nil, err
	}
	if heard.objected {
		return history, s.host.Emit(Noticed{Place{at}, "A prompt hook refused the message, and the turn goes on without it: " + heard.said})
	}
	for i, notice := range prompt.Notices() {
		if err := s.host.Emit(Noticed{Place{at.Part("note" + strconv.Itoa(i))}, notice}); err != nil {
			return nil, err
		}
	}
	s.urls.give(message.Content)
	s.repeats = repeatGuard{} // the person may well ask for the same call again
	if heard.said == "" {
		return history.with(message), nil
	}
	added := &llm.Message{Role: llm.User, Content: heard.said}
	return history.with(message, added), s.host.Emit(MessageAdded{Place{at}, added})
}
