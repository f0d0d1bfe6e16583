package engine

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/internal/plainjson"
)

// ask is the "ask" handler: its input is the question.
func (s *step) ask(input any) (result, error) {
	q := Question{Kind: Inquiry, Text: chains.Text(input), Choices: s.task.Choices}
	schema, err := s.task.Schema(&s.scope)
	if err != nil {
		return result{}, err
	}
	if schema != nil {
		q.Schema = schema.JSON
	}
	answer, err := s.host.Ask(s.at, q)
	if err != nil {
		return result{}, err
	}
	if !answer.Approved {
		return result{}, errors.New(strings.TrimSuffix("the person declined to answer: "+answer.Reason, ": "))
	}
	if err := q.checkIn(&s.scope, answer); err != nil {
		return result{}, err
	}
	value, err := s.scope.DecodeJSON(answer.Value)
	if s.writtenBy == nil { // or a model wrote the choices
		s.urls.give(value)
	}
	return result{value: value}, err
}

// Read turns what a person typed into an answer to an [Inquiry], or says what
// would be one. A choice may be given in any case, or by its number.
func (q Question) Read(text string) (Answer, error) {
	if !utf8.ValidString(text) {
		return Answer{}, fmt.Errorf("%w: it is not UTF-8 text", ErrBadAnswer)
	}
	var value any = text
	switch trimmed := strings.TrimSpace(text); {
	case len(q.Choices) > 0:
		value = q.choiceFor(trimmed)
	case q.Schema != nil:
		schema, err := chains.CompileSchema(q.Schema)
		if err != nil {
			return Answer{}, err
		}
		// Check reports any other fault, which the answer's JSON still shows.
		if value, err = schema.Read(trimmed); errors.Is(err, chains.ErrUnfitValue) {
			return Answer{}, fmt.Errorf("%w: %w", ErrBadAnswer, err)
		}
	}
	encoded, err := plainjson.Marshal(value)
	if err != nil {
		return Answer{}, err
	}
	answer := Answer{Approved: true, Value: encoded}
	return answer, q.Check(answer)
}

func (q Question) choiceFor(text string) string {
	if slices.Contains(q.Choices, text) {
		return text
	}
	if i := slices.IndexFunc(q.Choices, func(choice string) bool { return strings.EqualFold(choice, text) }); i >= 0 {
		return q.Choices[i]
	}
	// Among choices that are numbers themselves, a number is no position.
	numeric := slices.ContainsFunc(q.Choices, func(choice string) bool { _, err := strconv.Atoi(choice); return err == nil })
	if n, err := strconv.Atoi(text); err == nil && !numeric && 1 <= n && n <= len(q.Choices) {
		return q.Choices[n-1]
	}
	return text
}

// ErrBadAnswer is wrapped by the error for an answer that its question does not take.
var ErrBadAnswer = errors.New("that does not answer the question")

// Check says whether the question takes an answer. A refusal always fits.
func (q Question) Check(answer Answer) error { return q.checkIn(new(chains.Scope), answer) }

func (q Question) checkIn(scope *chains.Scope, answer Answer) error {
	if err := q.misfit(scope, answer); err != nil {
		return fmt.Errorf("%w: %w", ErrBadAnswer, err)
	}
	return nil
}

func (q Question) misfit(scope *chains.Scope, answer Answer) error {
	switch {
	case q.Kind != Inquiry && answer.Value != nil:
		return errors.New("a tool call is approved or denied, and takes no value")
	case q.Kind != Inquiry || !answer.Approved:
		return nil
	case answer.Value == nil:
		return errors.New("it needs a value")
	}
	value, err := scope.DecodeJSON(answer.Value)
	if err != nil {
		return err
	}
	if text, _ := value.(string); len(q.Choices) > 0 && !slices.Contains(q.Choices, text) {
		return fmt.Errorf("the choices are %s", strings.Join(q.Choices, ", "))
	}
	if q.Schema == nil {
		return nil
	}
	schema, err := chains.CompileSchema(q.Schema)
	if err != nil {
		return err
	}
	return schema.CheckIn(scope, value)
}
