package engine

import (
	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

// show is the task's own, or else what it takes from its frame. Empty means progress.
func (s *step) show() chains.Show {
	switch task := s.task; {
	case task.Show != "":
		return task.Show
	case s.chatShow == chains.ShowNone,
		task.Handler.Chats() && !task.Typed(),
		task.Handler == chains.Chain && !s.top:
		return s.chatShow
	}
	return ""
}

func (s *step) hasStreamed(output any) bool {
	if s.task.Handler != chains.Chain {
		return s.task.AsksModel()
	}
	_, isHistory := output.(*History)
	return isHistory && s.task.Show == chains.ShowThought || s.hasShown(chains.Text(output))
}

// display shows what the task's show and print ask for.
func (s *step) display(output any) error {
	if show := s.task.Show; (show == chains.ShowAnswer || show == chains.ShowThought) && !s.hasStreamed(output) {
		text := chains.Text(Plain(output))
		if show == chains.ShowAnswer {
			s.shown = text
		}
		if err := s.host.Emit(Printed{Place{s.at.Part("output")}, text, show == chains.ShowThought}); err != nil {
			return err
		}
	}
	if s.task.Print == nil {
		return nil
	}
	text, err := s.task.Print.Render(&s.scope)
	if err != nil || text == "" {
		return err
	}
	return s.host.Emit(Printed{Place: Place{s.at}, Text: text})
}

// add appends a message of the chain's own making to a history. One step can
// add several, so each has a part of the step's address to itself.
func (s *step) add(part string, history *History, role llm.Role, text string) (*History, error) {
	message := &llm.Message{Role: role, Content: text}
	if !s.top || role == llm.System {
		return history.with(message), nil
	}
	return history.with(message), s.host.Emit(MessageAdded{Place{s.at.Part(part)}, message})
}
