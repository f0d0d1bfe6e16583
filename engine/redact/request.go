package redact

import (
	"slices"

	"github.com/catena/catena/engine/llm"
)

// Request returns a request as it may be sent to a model.
func (r *Redactor) Request(req llm.Request) llm.Request {
	req.System, req.Tools, req.OutputSchema = r.Text(req.System), Value(r, req.Tools), Value(r, req.OutputSchema)
	req.Examples, req.Messages = r.messages(req.Examples), r.messages(req.Messages)
	return req
}

func (r *Redactor) messages(messages []*llm.Message) []*llm.Message {
	messages = slices.Clone(messages)
	for i, message := range messages {
		hidden := Value(r, *message)
		if message.Native != nil { // the provider wrote these, and refuses them if they are changed
			hidden.Native, hidden.Thinking = message.Native, message.Thinking
		}
		if hidden.Content != message.Content || hidden.Thinking != message.Thinking || !slices.Equal(hidden.CallTools, message.CallTools) {
			messages[i] = &hidden
		}
	}
	return messages
}
