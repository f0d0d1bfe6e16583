package acp

import (
	"context"
	"encoding/json"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/frontends/internal/form"
)

// A formResponse stands in for the SDK's type, which would round a long number
// to a float64 and fail the whole form over one value that it does not know.
type formResponse struct {
	Action  string                     `json:"action"`
	Content map[string]json.RawMessage `json:"content"`
}

// askByForm asks again, with the reason, if the answer does not fit. A form that is
// dismissed declines, but for a live question, whose asker tells the two apart.
func (t *thread) askByForm(ctx context.Context, q engine.Question) (engine.Answer, error) {
	blank := form.For(q)
	schema, err := schemaOf(blank)
	if err != nil {
		return engine.Answer{}, err
	}
	req := &sdk.CreateElicitationForm{Session: &sdk.ElicitationSessionScope{SessionId: t.id}, Message: visible(q.Text), RequestedSchema: schema}
	for try := 1; ; try++ {
		reply, err := request[formResponse](ctx, t, sdk.ClientMethodElicitationCreate, sdk.CreateElicitationRequest{Form: req})
		if err != nil || reply.Action != "accept" {
			if ctx.Err() != nil {
				err = context.Cause(ctx)
			} else if err == nil && q.Live && reply.Action != "decline" {
				err = engine.ErrSuspended
			}
			return engine.Answer{}, err
		}
		answer, misfit := blank.Read(q, reply.Content)
		switch {
		case misfit == nil:
			return answer, nil
		case try == form.Tries && q.Live:
			return engine.Answer{}, engine.ErrSuspended
		case try == form.Tries:
			return engine.Answer{Reason: misfit.Error()}, nil
		}
		req.Message = visible(q.Text + "\n\n" + misfit.Error())
	}
}

// The buttons that a field's dialog has beside its choices.
const (
	skipField   = "(skip)"
	declineForm = "(decline)"
)

// askByDialogs puts a live question to an editor without forms, where the next prompt would come too
// late to answer it. Each field that is a choice gets a dialog. If text is needed, it stays unanswered.
func (t *thread) askByDialogs(ctx context.Context, cardID string, q engine.Question) (engine.Answer, error) {
	blank := form.For(q)
	needsText := func(p form.Part) bool { return len(p.Choices) == 0 }
	parts := slices.DeleteFunc(blank.Parts(), func(p form.Part) bool { return needsText(p) && !p.Required })
	if len(parts) == 0 || slices.ContainsFunc(parts, needsText) {
		return engine.Answer{}, engine.ErrSuspended
	}
	content := map[string]json.RawMessage{}
	for _, part := range parts {
		dialog := engine.Question{Kind: engine.Inquiry, Text: q.Text + "\n" + part.Text, Choices: slices.Clone(part.Choices)}
		if !part.Required {
			dialog.Choices = append(dialog.Choices, skipField)
		}
		dialog.Choices = append(dialog.Choices, declineForm)
		answer, err := t.askByDialog(ctx, cardID, dialog)
		var choice string
		if err != nil || json.Unmarshal(answer.Value, &choice) != nil || choice == declineForm {
			return engine.Answer{}, err
		}
		if choice == skipField {
			continue
		}
		if content[part.Name], err = part.Value(choice); err != nil {
			return engine.Answer{}, err
		}
	}
	return blank.Read(q, content)
}

// schemaOf uses the SDK's open kind of field, in which limits and defaults stay as the chain wrote them.
func schemaOf(f form.Form) (sdk.ElicitationSchema, error) {
	schema := sdk.ElicitationSchema{Type: sdk.ElicitationSchemaTypeObject, Required: f.Required, Properties: map[string]sdk.ElicitationPropertySchema{}}
	for name, field := range f.Fields {
		data, err := json.Marshal(field)
		if err != nil {
			return schema, err
		}
		var property sdk.ElicitationPropertySchema
		if err := json.Unmarshal(data, &property.Other); err != nil {
			return schema, err
		}
		schema.Properties[name] = property
	}
	return schema, nil
}
