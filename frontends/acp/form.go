package acp

import (
	"context"
	"encoding/json"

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

// askByForm asks again, with the reason, if the answer does not fit. A form that is dismissed declines.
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
			}
			return engine.Answer{}, err
		}
		answer, misfit := blank.Read(q, reply.Content)
		switch {
		case misfit == nil:
			return answer, nil
		case try == form.Tries:
			return engine.Answer{Reason: misfit.Error()}, nil
		}
		req.Message = visible(q.Text + "\n\n" + misfit.Error())
	}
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
