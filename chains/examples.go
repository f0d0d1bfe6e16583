package chains

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/catena/catena/chains/internal/similar"
	"github.com/catena/catena/schemas"
)

// An Example is an input, as a model would be sent it, and the right answer.
type Example struct {
	Input  string `json:"input"`
	Output any    `json:"output"`
}

// Examples are what a task shows a model before its input.
type Examples struct {
	Listed []Example // written in the chain or in a file
	Expr   *Expr     // in their place
	// Nearest is how many to choose for each input. With 0 all are shown, in their order.
	Nearest int

	// The items of a batch mostly have the same examples, which are checked and indexed once.
	mu     sync.Mutex
	recent []*exampleSet
}

// maxKeptExampleSets bounds what a task remembers, where each item has examples of its own.
const maxKeptExampleSets = 16

// An Exchange is an example as two messages.
type Exchange struct{ Question, Reply string }

// An exampleSet is the exchanges that were made of a value of [Examples.Expr], if there is one, under a schema.
type exampleSet struct {
	value     any
	schema    *Schema
	exchanges []Exchange
	index     *similar.Index // with [Examples.Nearest]
}

// Exchanges gives the examples to show before an input, the most similar last if they are chosen.
// The schema is what [Task.Schema] gave. Callers must not change the list.
func (t *Task) Exchanges(scope *Scope, schema *Schema, input string) ([]Exchange, error) {
	if t.Examples == nil {
		return nil, nil
	}
	set, err := t.exampleSet(scope, schema)
	if err != nil {
		return nil, fmt.Errorf("examples: %w", err)
	}
	if set.index == nil {
		return set.exchanges, nil
	}
	var chosen []Exchange
	for _, place := range slices.Backward(set.index.Nearest(input, t.Examples.Nearest)) {
		chosen = append(chosen, set.exchanges[place])
	}
	return chosen, nil
}

func (t *Task) exampleSet(scope *Scope, schema *Schema) (_ *exampleSet, err error) {
	e, set := t.Examples, &exampleSet{schema: schema}
	if e.Expr != nil {
		if set.value, err = e.Expr.Eval(scope); err != nil {
			return nil, err
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, kept := range e.recent {
		if kept.schema == schema && reflect.DeepEqual(kept.value, set.value) {
			return kept, nil
		}
	}
	examples := e.Listed
	if e.Expr != nil {
		if examples, err = examplesIn(set.value); err != nil {
			return nil, err
		}
	}
	form, questions := t.replyForm(schema), make([]string, len(examples))
	for i, example := range examples {
		exchange, err := form.exchange(example)
		if err != nil {
			return nil, fmt.Errorf("example %d (%.60q): %w", i+1, example.Input, err)
		}
		set.exchanges, questions[i] = append(set.exchanges, exchange), example.Input
	}
	if e.Nearest > 0 {
		set.index = similar.NewIndex(questions)
	}
	e.recent = slices.Insert(e.recent[:min(len(e.recent), maxKeptExampleSets-1)], 0, set)
	return set, nil
}

// examplesIn reads the value of an expression.
func examplesIn(value any) ([]Example, error) {
	const fix = "write an expression such as map(vars.rows, ({input: .text, output: .label}))"
	list, isList := value.([]any)
	if !isList && value != nil {
		return nil, fmt.Errorf("the expression gave %.80q, not a list: %s", Text(value), fix)
	}
	examples := make([]Example, len(list))
	for i, item := range list {
		fields, _ := item.(map[string]any)
		input, hasInput := fields["input"]
		output, hasOutput := fields["output"]
		if !hasInput || !hasOutput {
			return nil, fmt.Errorf(`item %d is %.80q, not an object with "input" and "output": %s`, i+1, Text(item), fix)
		}
		examples[i] = Example{Text(input), output}
	}
	return examples, nil
}

// A replyForm writes an example's output as the reply that its task would read.
type replyForm func(output any) (string, error)

var errNoExampleInput = errors.New("the input is empty")

func (form replyForm) exchange(example Example) (Exchange, error) {
	if strings.TrimSpace(example.Input) == "" {
		return Exchange{}, errNoExampleInput
	}
	reply, err := form(example.Output)
	return Exchange{example.Input, reply}, err
}

func (t *Task) replyForm(schema *Schema) replyForm {
	switch {
	case t.Handler == Route:
		labels, _ := t.Labels()
		return labelReply(labels)
	case t.Handler == PromptToInt:
		return wholeNumberReply
	case schema != nil:
		return typedReply(schema)
	}
	return textReply
}

func textReply(output any) (string, error) {
	text := Text(output)
	if strings.TrimSpace(text) == "" {
		return "", errors.New("the output is empty")
	}
	return text, nil
}

func labelReply(labels []string) replyForm {
	return func(output any) (string, error) {
		label := Text(output)
		if !slices.Contains(labels, label) {
			return "", fmt.Errorf("the output %.60q is not among the route's labels, %s", label, quoted(labels))
		}
		return label, nil
	}
}

func wholeNumberReply(output any) (string, error) {
	text := Text(output)
	if digits := strings.TrimPrefix(text, "-"); digits == "" || strings.Trim(digits, "0123456789") != "" {
		return "", fmt.Errorf("the output %.60q is not a whole number", text)
	}
	return text, nil
}

// typedReply takes a text that the schema refuses for JSON, which a spreadsheet can give in no other way.
func typedReply(schema *Schema) replyForm {
	order := propertyOrderOf(schema)
	return func(output any) (string, error) {
		err := schema.Check(output)
		if text, isText := output.(string); isText && err != nil {
			if value, notJSON := DecodeJSON([]byte(text)); notJSON == nil {
				output, err = value, schema.Check(value)
			}
		}
		if err != nil {
			return "", fmt.Errorf("the output does not fit the task's schema: %w", err)
		}
		var reply strings.Builder
		encodeInOrder(&reply, output, order.keys)
		return reply.String(), nil
	}
}

// A propertyOrder holds the names in each "properties" of a schema. A server
// makes a model write them in that order, so an example must show no other.
type propertyOrder [][]string

func propertyOrderOf(schema *Schema) (order propertyOrder) {
	doc, _ := schemas.Parse("", schema.JSON)
	if doc == nil {
		return nil // too large to be read in order
	}
	var visit func(pointer string)
	visit = func(pointer string) {
		if names := doc.Keys(pointer + "/properties"); len(names) > 1 {
			order = append(order, names)
		}
		for _, key := range doc.Keys(pointer) {
			visit(member(pointer, key))
		}
		for i := range doc.Len(pointer) {
			visit(item(pointer, i))
		}
	}
	visit("")
	slices.SortStableFunc(order, func(a, b []string) int { return len(a) - len(b) })
	return order
}

// keys are in the order of the shortest list that has them all, or else sorted.
func (order propertyOrder) keys(object map[string]any) []string {
	isAbsent := func(key string) bool {
		_, found := object[key]
		return !found
	}
	for _, names := range order {
		if keys := slices.DeleteFunc(slices.Clone(names), isAbsent); len(keys) == len(object) {
			return keys
		}
	}
	return slices.Sorted(maps.Keys(object))
}

// String describes the examples in a few words.
func (e *Examples) String() string {
	switch {
	case e.Expr != nil && e.Nearest > 0:
		return fmt.Sprintf("%d nearest of computed examples", e.Nearest)
	case e.Expr != nil:
		return "computed examples"
	case len(e.Listed) == 1:
		return "1 example"
	case e.Nearest > 0 && e.Nearest < len(e.Listed):
		return fmt.Sprintf("%d nearest of %d examples", e.Nearest, len(e.Listed))
	}
	return fmt.Sprintf("%d examples", len(e.Listed))
}
