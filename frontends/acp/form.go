package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
)

const (
	// answerField is the one field of a form whose answer is not an object.
	answerField = "answer"
	// formTries bounds the exchange with a client that fills in forms by itself.
	formTries = 3
)

type formRequest struct {
	SessionID sdk.SessionId `json:"sessionId"`
	Mode      string        `json:"mode"`
	Message   string        `json:"message"`
	Schema    form          `json:"requestedSchema"`
}

type formResponse struct {
	Action  string                     `json:"action"`
	Content map[string]json.RawMessage `json:"content"`
}

// A form is the flat part of JSON Schema that editors can draw.
type form struct {
	Type     string           `json:"type"`
	Fields   map[string]field `json:"properties"`
	Required []string         `json:"required,omitempty"`

	// whole says that the fields are the answer's own, and typed that the one field is text to be read.
	whole, typed bool
}

type field struct {
	Type        string          `json:"type"`
	Title       string          `json:"title,omitempty"`
	Description string          `json:"description,omitempty"`
	Default     json.RawMessage `json:"default,omitempty"`
	Enum        []string        `json:"enum,omitempty"`
	Minimum     json.Number     `json:"minimum,omitempty"`
	Maximum     json.Number     `json:"maximum,omitempty"`
	Items       *field          `json:"items,omitempty"`
}

// drawable also gives a bare enum the type that a form needs.
func (f *field) drawable() bool {
	if len(f.Enum) > 0 {
		f.Type = "string"
	}
	if f.Type == "array" {
		return f.Items != nil && len(f.Items.Enum) > 0 && f.Items.drawable()
	}
	return slices.Contains([]string{"string", "number", "integer", "boolean"}, f.Type)
}

func formFor(q engine.Question) form {
	single := func(f field, typed bool) form {
		return form{Type: "object", Fields: map[string]field{answerField: f}, Required: []string{answerField}, typed: typed}
	}
	if len(q.Choices) > 0 || q.Schema == nil {
		return single(field{Type: "string", Title: "Answer", Enum: q.Choices}, true)
	}
	if f := (field{Title: "Answer"}); json.Unmarshal(q.Schema, &f) == nil && f.drawable() {
		return single(f, false)
	}
	object := form{whole: true}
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

func (f form) read(q engine.Question, content map[string]json.RawMessage) (engine.Answer, error) {
	answer := engine.Answer{Approved: true, Value: content[answerField]}
	var text string
	switch {
	case f.whole && content == nil:
		answer.Value = []byte("{}")
	case f.whole:
		answer.Value = encode(content)
	case f.typed && json.Unmarshal(answer.Value, &text) == nil:
		return q.Read(text)
	}
	return answer, q.Check(answer)
}

// askByForm asks again, with the reason, if the answer does not fit. A form that is dismissed declines.
func (t *thread) askByForm(ctx context.Context, q engine.Question) (engine.Answer, error) {
	req := formRequest{SessionID: t.id, Mode: "form", Message: visible(q.Text), Schema: formFor(q)}
	for try := 1; ; try++ {
		reply, err := request[formResponse](ctx, t, sdk.ClientMethodElicitationCreate, req)
		if err != nil || reply.Action != "accept" {
			if ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			return engine.Answer{}, err
		}
		answer, misfit := req.Schema.read(q, reply.Content)
		switch {
		case misfit == nil:
			return answer, nil
		case try == formTries:
			return engine.Answer{Reason: misfit.Error()}, nil
		}
		req.Message = visible(q.Text + "\n\n" + misfit.Error())
	}
}
