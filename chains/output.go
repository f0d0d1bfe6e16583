package chains

import (
	"encoding/json"
	"slices"

	"github.com/catena/catena/schemas"
)

// A Form is what a chain's output is, as far as can be told before it runs.
type Form int

// The forms. A history counts as the text of its last reply.
const (
	UnknownForm Form = iota
	TextForm
	JSONForm
)

// OutputForm tells what the chain gives, if every task that can end it gives the same.
func (g *Graph) OutputForm() Form { return formOf(g.Tasks) }

// OutputSchema gives the JSON Schema of the chain's output, or nil unless every task that can end it has the same.
func (g *Graph) OutputSchema() json.RawMessage { return schemaOf(g.Tasks) }

// mayEndBody reports whether a way on from the task leads to the end.
func (t *Task) mayEndBody() bool {
	return len(t.Branches) == 0 || slices.ContainsFunc(t.Branches, func(b Branch) bool { return b.Goto == nil })
}

// agreed gives what describe says of every task whose output can be that of a body, or zero if they differ.
func agreed[T any](body []*Task, describe func(*Task) T, equal func(T, T) bool) (shared T) {
	var said []T
	for _, task := range body {
		if task.mayEndBody() && !task.Handler.alwaysFails() {
			said = append(said, describe(task))
		}
	}
	if said = slices.CompactFunc(said, equal); len(said) == 1 {
		shared = said[0]
	}
	return shared
}

func formOf(body []*Task) Form {
	return agreed(body, (*Task).outputForm, func(a, b Form) bool { return a == b })
}

func (t *Task) outputForm() Form {
	switch {
	case t.Isolated && !t.composes():
		return JSONForm
	case t.composes(), t.Typed():
		return UnknownForm // a schema may be that of a string
	case t.OutputTemplate != nil, t.Handler == Noop && t.Prompt != nil:
		return TextForm
	}
	switch t.Handler.traits().gives {
	case givesInteger, givesItemOutputs, givesLaneOutputs:
		return JSONForm
	case givesText, givesHistory, givesAnswer:
		return TextForm
	case givesBodyOutput:
		return formOf(t.Body.Tasks)
	case givesAnything, givesNothing, givesInput, givesExprValue:
	}
	return UnknownForm
}

func schemaOf(body []*Task) json.RawMessage { return agreed(body, (*Task).outputSchema, slices.Equal) }

func (t *Task) outputSchema() json.RawMessage {
	if t.givesChanges() && !t.composes() {
		return changesSchema(t.handlersSchema())
	}
	return t.handlersSchema()
}

func (t *Task) handlersSchema() json.RawMessage {
	switch {
	case t.composes(), t.OutputTemplate != nil:
		return nil
	case t.OutputSchema != nil:
		return t.OutputSchema.JSON
	}
	switch t.Handler.traits().gives {
	case givesInteger:
		return json.RawMessage(`{"type":"integer"}`)
	case givesBodyOutput:
		return schemaOf(t.Body.Tasks)
	case givesItemOutputs:
		return schemas.ListOf(t.laneSchema(t.Body))
	case givesLaneOutputs:
		var lanes schemas.ObjectSchema
		for _, lane := range t.Lanes {
			lanes.Add(lane.Name, t.laneSchema(lane.Body), true)
		}
		return lanes.Encode()
	case givesAnything, givesNothing, givesInput, givesText, givesHistory, givesAnswer, givesExprValue:
	}
	return nil
}

// laneSchema allows anything where a failed lane yields its error.
func (t *Task) laneSchema(body *Body) json.RawMessage {
	schema := schemaOf(body.Tasks)
	if t.Isolated {
		schema = changesSchema(schema)
	}
	if schema != nil && !t.Collect {
		return schema
	}
	return json.RawMessage("{}")
}
