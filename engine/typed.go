package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

// maxReasks is how often a model is told what is wrong with its JSON.
const maxReasks = 2

func schemaInstruction(instruction string, schema *chains.Schema) string {
	return strings.TrimSpace(instruction + "\n\nGive your final answer as JSON alone, valid against this JSON Schema:\n" + string(schema.JSON))
}

// typedOutput reads a reply as JSON of the task's schema, and asks again while it is not.
func (s *step) typedOutput(req Generation, reply llm.Reply) (result, error) {
	reasks := maxReasks
	if len(req.Tools) > 0 {
		reasks++ // a provider constrains its output only when it is offered no tools
	}
	req.Tools = nil
	at := s.at
	for n := 1; ; n++ {
		value, problem := readJSON(reply, s.task.OutputSchema)
		if problem == nil {
			return result{value, executedTokens}, nil
		}
		if n > reasks {
			return result{}, &Failure{at, fmt.Errorf("after %d tries the model's reply still does not fit output_schema: %w; it was %.300q",
				n, problem, reply.Message.Content)}
		}
		at = s.at.part("reask" + strconv.Itoa(n))
		if err := s.host.Emit(Retrying{Place: Place{at}, Reason: "the reply does not fit the schema: " + problem.Error(), Discarded: req.Show == chains.ShowAnswer}); err != nil {
			return result{}, err
		}
		correction := &llm.Message{Role: llm.User, Content: "That reply cannot be used: " + problem.Error() + ". Answer again, with the JSON alone."}
		req.Messages = slices.Concat(req.Messages, []*llm.Message{reply.Message, correction})
		var err error
		if reply, err = s.generate(at, req); err != nil {
			return result{}, err
		}
	}
}

// readJSON takes the whole reply, or else the last valid value among its prose and fences.
func readJSON(reply llm.Reply, schema *chains.Schema) (value any, problem error) {
	text := reply.Message.Content
	if value, err := chains.DecodeJSON([]byte(text)); err == nil {
		return value, schema.Check(value)
	}
	if reply.Stop == llm.StopLength {
		return nil, errors.New("it was cut off at the token limit")
	}
	problem = errors.New("it holds no JSON")
	longest := 0
	for _, candidate := range slices.Backward(embeddedJSON(text)) {
		value, err := chains.DecodeJSON([]byte(candidate))
		if err != nil {
			continue
		}
		if err = schema.Check(value); err == nil {
			return value, nil
		}
		if len(candidate) > longest {
			problem, longest = err, len(candidate)
		}
	}
	return nil, problem
}

// embeddedJSON finds the outermost objects and arrays in a text, and what its
// fences hold. The inside of a broken value is skipped, so that a part of it
// never passes for the whole.
func embeddedJSON(text string) (found []string) {
	for i, block := range strings.Split(text, "```") {
		if i%2 == 1 {
			found = append(found, strings.TrimPrefix(block, "json"))
		}
	}
	for {
		start := strings.IndexAny(text, "{[")
		if start < 0 {
			return found
		}
		text = text[start:]
		var value json.RawMessage
		if json.NewDecoder(strings.NewReader(text)).Decode(&value) == nil {
			found, text = append(found, string(value)), text[len(value):]
		} else {
			text = text[closingBracket(text):]
		}
	}
}

// closingBracket returns the length of the bracketed part that a text starts with.
func closingBracket(text string) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}
