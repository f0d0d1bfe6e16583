// Package form turns a question into the form that ACP and MCP clients show.
package form

import (
	"bytes"
	"encoding/json"

	"github.com/catena/catena/engine"
)

const (
	// answerField is the one field of a form whose answer is not an object.
	answerField = "answer"
	// Tries bounds the exchange with a client that fills in forms by itself.
	Tries = 3
)

// A Form is the flat part of JSON Schema that clients can draw.
type Form struct {
	Type     string           `json:"type"`
	Fields   map[string]field `json:"properties"`
	Required []string         `json:"required,omitempty"`

	// whole says that the fields are the answer's own, and typed that the one field is text to be read.
	whole, typed bool
}

// For gives the form that answers an inquiry.
func For(q engine.Question) Form {
	single := func(f field, typed bool) Form {
		return Form{Type: "object", Fields: map[string]field{answerField: f}, Required: []string{answerField}, typed: typed}
	}
	if len(q.Choices) > 0 || q.Schema == nil {
		return single(field{Type: "string", Title: "Answer", Enum: q.Choices}, true)
	}
	if f := (field{Title: "Answer"}); json.Unmarshal(q.Schema, &f) == nil && f.drawable() {
		return single(f, false)
	}
	object := Form{whole: true}
	flat := json.Unmarshal(q.Schema, &object) == nil && len(object.Fields) > 0
	for name, f := range object.Fields {
		flat = f.drawable() && flat
		object.Fields[name] = f
	}
	if object.Type = "object"; flat {
		return object
	}
	return single(field{Type: "string", Title: "Answer", Description: "JSON that fits " + compactJSON(q.Schema)}, true)
}

func compactJSON(data []byte) string {
	var out bytes.Buffer
	_ = json.Compact(&out, data) // it comes from a compiled chain
	return out.String()
}

// Read turns a filled form into an answer, or says why it does not fit.
func (f Form) Read(q engine.Question, content map[string]json.RawMessage) (engine.Answer, error) {
	answer := engine.Answer{Approved: true, Value: content[answerField]}
	var text string
	switch {
	case f.whole && content == nil:
		answer.Value = []byte("{}")
	case f.whole:
		answer.Value, _ = json.Marshal(content) // it was decoded from JSON
	case f.typed && json.Unmarshal(answer.Value, &text) == nil:
		return q.Read(text)
	}
	return answer, q.Check(answer)
}
