package engine

import (
	"fmt"

	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/redact"
)

// secretsOfCall gives the keys of the secrets that a "tools" task's call is made with.
//
// Anyone can write a mark: a model, a page, the input. So the arguments are worked out
// once more with no mark in the variables, and one that is still there fails the task.
func (s *step) secretsOfCall(input any) (keys []string, err error) {
	keys, without := s.task.SecretsInCall(&s.scope)
	if len(keys) == 0 {
		return nil, nil
	}
	if s.task.Prompt != nil {
		if input, err = s.task.Prompt.Render(without); err != nil {
			return nil, err
		}
	}
	args, err := s.toolArgs(without, input)
	if err != nil {
		return nil, err
	}
	text, err := plainjson.Marshal(Plain(args))
	if err != nil {
		return nil, err
	}
	marks := redact.Only()
	for _, key := range keys {
		marks.AddMarks(redact.Mark(key))
	}
	if mark, found := marks.FindOwnMark(string(text)); found {
		return nil, fmt.Errorf("text in the call's arguments has the mark %s. A secret goes only where the task itself reads its variable", mark)
	}
	return keys, nil
}
