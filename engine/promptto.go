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
	req, reply, err := s.askAbout(input)
	if err == nil {
		err = s.unfinished(reply)
	}
	if err != nil {
		return result{}, err
	}
	read := func(reply llm.Reply) (result, error) {
		res := result{value: strings.TrimSpace(reply.Message.Content)}
		if !s.comparesNumbers() || s.repliedInFormat1() {
			return res, nil
		}
		if reply.Stop != "" {
			return res, errCut
		}
		// Any other mistake in the branches is met again, where on_failure does not cover it.
		if _, err := s.choose(&res); errors.Is(err, chains.ErrUnclearNumber) {
			return res, chains.ErrUnclearNumber
		}
		return res, nil
	}
	return s.readReply(req, reply, reading{read, "cannot be compared by the branches", "one number", maxReasks})
}

func (s *step) promptToInt(input any) (result, error) {
	req, reply, err := s.askAbout(input)
	if err != nil {
		return result{}, err
	}
	if s.repliedInFormat1() {
		const exactInFloat = 1 << 53
		number, ok := chains.FirstNumber(reply.Message.Content)
		if !ok || number != math.Trunc(number) || math.Abs(number) > exactInFloat {
			return result{}, fmt.Errorf("the model's reply %.200q holds no whole number", strings.TrimSpace(reply.Message.Content))
		}
		return result{value: int(number)}, nil
	}
	return s.readReply(req, reply, reading{readWholeNumber, "holds no whole number", "one whole number in digits", maxReasks})
}

func readWholeNumber(reply llm.Reply) (result, error) {
	if reply.Stop != "" {
		return result{}, errCut
	}
	number, err := chains.ReadNumber(reply.Message.Content)
	if err != nil {
		return result{}, err
	}
	if strings.Contains(number.String(), ".") {
		return result{}, fmt.Errorf("%s has a fraction", number)
	}
	value, err := chains.DecodeJSON([]byte(number))
	return result{value: value}, err
}

// askAbout puts the task's input to a model, under the task's instruction.
func (s *step) askAbout(input any) (Generation, llm.Reply, error) {
	text, err := inputText(input)
	if err != nil {
		return Generation{}, llm.Reply{}, err
	}
	return s.askModel(s.request, text)
}

// askModel puts one question, with no history and no tools.
func (s *step) askModel(request llm.Request, question string) (Generation, llm.Reply, error) {
	req := Generation{Request: request, Show: s.show()}
	if strings.TrimSpace(question) == "" {
		return req, llm.Reply{}, errors.New("the input is empty, so there is nothing to ask the model")
	}
	examples, err := s.examples(nil)
	if err != nil {
		return req, llm.Reply{}, err
	}
	req.Examples, req.MaxTokens = examples, 0
	req.Messages = []*llm.Message{{Role: llm.User, Content: question}}
	if req.Temperature == nil {
		req.Temperature = new(0.0)
	}
	reply, err := s.generate(s.at, req)
	return req, reply, err
}
