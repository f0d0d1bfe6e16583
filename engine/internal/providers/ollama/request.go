package ollama

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/ollama/ollama/api"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

func newRequest(req *wire.Request) (*api.ChatRequest, error) {
	chat := &api.ChatRequest{
		Model:    req.Model.Name,
		Messages: messages(req.Messages),
		Options:  map[string]any{},
		Think:    think(req.Think, req.Model),
		// Left to itself the server drops input that does not fit, and says nothing.
		// That is worth the reload of a model which another client loaded with shifting on.
		Truncate: new(false),
		Shift:    new(false),
	}
	if !req.Model.Cloud {
		chat.Options["num_ctx"] = req.Window
	}
	limit := req.MaxTokens
	if req.Model.AlwaysThinks {
		limit = req.LimitWithThought()
	}
	if limit > 0 {
		chat.Options["num_predict"] = limit
	}
	if req.Temperature != nil {
		chat.Options["temperature"] = *req.Temperature
	}
	if len(req.Tools) == 0 { // a format would keep the model from calling them
		chat.Format = req.OutputSchema
	}
	for _, t := range req.Tools {
		function := api.ToolFunction{Name: wire.ToolName(t.Name), Description: t.Description}
		function.Parameters.Type = "object"
		if len(t.Parameters) > 0 {
			if err := json.Unmarshal(t.Parameters, &function.Parameters); err != nil {
				return nil, &wire.Error{Reason: fmt.Sprintf("the parameters of %s do not fit Ollama's form: %v", t.Name, err)}
			}
		}
		chat.Tools = append(chat.Tools, api.Tool{Type: "function", Function: function})
	}
	return chat, nil
}

func messages(history []*llm.Message) []api.Message {
	out := make([]api.Message, len(history))
	var unanswered []api.ToolCall
	for i, m := range history {
		out[i] = api.Message{Role: m.Role, Content: m.Content, ToolCallID: m.ToolCallID}
		for _, image := range m.Images {
			out[i].Images = append(out[i].Images, image.Data)
		}
		switch {
		case len(m.CallTools) > 0:
			unanswered = calls(m.CallTools)
			out[i].ToolCalls, out[i].Thinking = unanswered, m.Thinking
		case m.Role == llm.ToolRole:
			out[i].ToolName, unanswered = unanswered[0].Function.Name, unanswered[1:]
		}
	}
	return out
}

func calls(made []llm.ToolCall) []api.ToolCall {
	out := make([]api.ToolCall, len(made))
	for i, c := range made {
		function := api.ToolCallFunction{Index: i, Name: wire.ToolName(c.Function.Name), Arguments: arguments(c.Function.Arguments)}
		out[i] = api.ToolCall{ID: c.ID, Function: function}
	}
	return out
}

// arguments keeps each value as JSON. Ollama's own decoding would round large integers.
func arguments(text string) (args api.ToolCallFunctionArguments) {
	// This is a valid object, so decoding cannot fail.
	object := json.NewDecoder(bytes.NewReader(wire.ObjectArguments(text)))
	_, _ = object.Token()
	for object.More() {
		name, _ := object.Token()
		var value json.RawMessage
		_ = object.Decode(&value)
		args.Set(fmt.Sprint(name), value)
	}
	return args
}
