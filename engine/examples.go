package engine

import (
	"slices"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

// examples gives the task's examples as turns. They are chosen by the task's
// input, and so stay the same in each round of an agent and each further try.
func (s *step) examples(schema *chains.Schema) ([]*llm.Message, error) {
	if s.task.Examples == nil {
		return nil, nil
	}
	exchanges, err := s.task.Exchanges(&s.scope, schema, questionIn(s.taken))
	if err != nil {
		return nil, err
	}
	var turns []*llm.Message
	for _, exchange := range exchanges {
		turns = append(turns, &llm.Message{Role: llm.User, Content: exchange.Question}, &llm.Message{Role: llm.Assistant, Content: exchange.Reply})
	}
	return turns, nil
}

// questionIn gives an input's text, which of a history is what the user said last.
func questionIn(input any) string {
	if history, ok := input.(*History); ok {
		for _, message := range slices.Backward(history.Messages) {
			if message.Role == llm.User {
				return message.Content
			}
		}
	}
	return chains.Text(input)
}
