package engine

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

func (s *step) promptToString(input any) (result, error) {
	text, err := inputText(input)
	if err != nil {
		return result{}, err
	}
	reply, err := s.askModel(s.request.System, text)
	if err != nil {
		return result{}, err
	}
	return result{value: reply}, nil
}

func (s *step) promptToInt(input any) (result, error) {
	res, err := s.promptToString(input)
	if err != nil {
		return res, err
	}
	reply := chains.Text(res.value)
	const exactInFloat = 1 << 53
	number, ok := chains.ReadNumber(reply)
	if !ok || number != math.Trunc(number) || math.Abs(number) > exactInFloat {
		return result{}, fmt.Errorf("the model's reply %.200q holds no whole number", reply)
	}
	return result{value: int(number)}, nil
}

// askModel puts one question, with no history and no tools.
func (s *step) askModel(instruction, question string) (string, error) {
	if strings.TrimSpace(question) == "" {
		return "", errors.New("the input is empty, so there is nothing to ask the model")
	}
	req := Generation{Request: s.request, Show: s.show()}
	req.System, req.MaxTokens = instruction, 0
	req.Messages = []*llm.Message{{Role: llm.User, Content: question}}
	if req.Temperature == nil {
		req.Temperature = new(0.0)
	}
	reply, err := s.generate(s.at, req)
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(reply.Message.Content), nil
}
