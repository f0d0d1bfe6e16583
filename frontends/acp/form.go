package acp

import (
	"context"
	"encoding/json"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/frontends/internal/form"
)

type formRequest struct {
	SessionID sdk.SessionId `json:"sessionId"`
	Mode      string        `json:"mode"`
	Message   string        `json:"message"`
	Schema    form.Form     `json:"requestedSchema"`
}

type formResponse struct {
	Action  string                     `json:"action"`
	Content map[string]json.RawMessage `json:"content"`
}

// askByForm asks again, with the reason, if the answer does not fit. A form that is dismissed declines.
func (t *thread) askByForm(ctx context.Context, q engine.Question) (engine.Answer, error) {
	req := formRequest{SessionID: t.id, Mode: "form", Message: visible(q.Text), Schema: form.For(q)}
	for try := 1; ; try++ {
		reply, err := request[formResponse](ctx, t, sdk.ClientMethodElicitationCreate, req)
		if err != nil || reply.Action != "accept" {
			if ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			return engine.Answer{}, err
		}
		answer, misfit := req.Schema.Read(q, reply.Content)
		switch {
		case misfit == nil:
			return answer, nil
		case try == form.Tries:
			return engine.Answer{Reason: misfit.Error()}, nil
		}
		req.Message = visible(q.Text + "\n\n" + misfit.Error())
	}
}
