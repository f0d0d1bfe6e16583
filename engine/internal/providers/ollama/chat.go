package ollama

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ollama/ollama/api"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

func (protocol) Chat(ctx context.Context, at wire.Endpoint, req *wire.Request, sink wire.Sink) (wire.Result, error) {
	chat, err := chatRequest(req)
	if err != nil {
		return wire.Result{}, err
	}
	var result wire.Result
	done := false
	err = client(at).Chat(ctx, chat, func(part api.ChatResponse) error {
		sink.Chunk(part.Message.Thinking, part.Message.Content)
		for _, call := range part.Message.ToolCalls {
			result.Calls = append(result.Calls, llm.ToolCall{
				ID:       call.ID,
				Function: llm.Function{Name: call.Function.Name, Arguments: call.Function.Arguments.String()},
			})
		}
		if part.Done {
			done = true
			result.Usage = llm.Usage{Input: part.PromptEvalCount, Output: part.EvalCount}
			if part.DoneReason == "length" {
				result.Stop = llm.StopLength
			}
		}
		return nil
	})
	switch {
	case done:
		return result, nil
	case err == nil, strings.HasPrefix(err.Error(), `{"model"`):
		// The client reports no error for a stream that ends early, and the
		// fragment itself for one that ends in mid-line.
		return wire.Result{}, wire.ErrCutOff
	}
	return wire.Result{}, err
}

func chatRequest(req *wire.Request) (*api.ChatRequest, error) {
	chat := &api.ChatRequest{
		Model:    req.Model.Name,
		Messages: messages(req.Messages),
		Options:  map[string]any{"num_ctx": req.Window},
		Think:    think(req.Think, req.Model),
		// Left to itself the server drops input that does not fit, and says nothing.
		Truncate: new(false),
		Shift:    new(false),
	}
	if req.Temperature != nil {
		chat.Options["temperature"] = *req.Temperature
	}
	if req.MaxTokens > 0 {
		chat.Options["num_predict"] = req.MaxTokens
	}
	if len(req.Tools) == 0 { // a format would keep the model from calling them
		chat.Format = req.OutputSchema
	}
	for _, tool := range req.Tools {
		function := api.ToolFunction{Name: wire.ToolName(tool.Name), Description: tool.Description}
		function.Parameters.Type = "object"
		if len(tool.Parameters) > 0 {
			if err := json.Unmarshal(tool.Parameters, &function.Parameters); err != nil {
				return nil, &wire.Error{Reason: fmt.Sprintf("the parameters of %s do not fit Ollama's form: %v", tool.Name, err)}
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
	for i, call := range made {
		out[i] = api.ToolCall{ID: call.ID, Function: api.ToolCallFunction{Index: i, Name: wire.ToolName(call.Function.Name)}}
		if json.Unmarshal([]byte(call.Function.Arguments), &out[i].Function.Arguments) != nil {
			// Only an object can be sent. The call's result says what was wrong.
			out[i].Function.Arguments = api.NewToolCallFunctionArguments()
		}
	}
	return out
}

func think(level llm.Think, m wire.Model) *api.ThinkValue {
	if level == "" || !m.Thinking {
		return nil
	}
	nearest := string(level)
	switch {
	case slices.Contains(m.ThinkLevels, nearest):
	case level == "minimal":
		nearest = "low"
	case level == "xhigh":
		nearest = "high"
	}
	if slices.Contains(m.ThinkLevels, nearest) {
		return &api.ThinkValue{Value: nearest}
	}
	return &api.ThinkValue{Value: level != "off"}
}
