package ollama

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/ollama/ollama/api"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// A request is the part of [api.ChatRequest] that is used. Its schemas and
// arguments are JSON already: Ollama's types would parse and rebuild each of
// them for every request of a conversation.
type request struct {
	Model    string          `json:"model"`
	Messages []message       `json:"messages"`
	Format   json.RawMessage `json:"format,omitempty"`
	Tools    []tool          `json:"tools,omitempty"`
	Options  options         `json:"options"`
	Think    *api.ThinkValue `json:"think,omitempty"`
	// Both stay false. Left to itself the server drops input that does not fit, and says nothing.
	Truncate bool `json:"truncate"`
	Shift    bool `json:"shift"`
}

type options struct {
	Window      int      `json:"num_ctx"`
	MaxTokens   int      `json:"num_predict,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
}

type tool struct {
	Type     string   `json:"type"`
	Function llm.Tool `json:"function"`
}

type message struct {
	Role       string   `json:"role"`
	Content    string   `json:"content"`
	Thinking   string   `json:"thinking,omitempty"`
	Images     [][]byte `json:"images,omitempty"`
	ToolCalls  []call   `json:"tool_calls,omitempty"`
	ToolName   string   `json:"tool_name,omitempty"`
	ToolCallID string   `json:"tool_call_id,omitempty"`
}

type call struct {
	ID       string   `json:"id,omitempty"`
	Function function `json:"function"`
}

type function struct {
	Index     int             `json:"index"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

func (p *protocol) newRequest(req *wire.Request) (*request, error) {
	chat := &request{
		Model:    req.Model.Name,
		Messages: messages(req.Messages),
		Options:  options{req.Window, max(req.MaxTokens, 0), req.Temperature},
		Think:    think(req.Think, req.Model),
	}
	if len(req.Tools) == 0 { // a format would keep the model from calling them
		chat.Format = req.OutputSchema
	}
	for _, t := range req.Tools {
		parameters, err := p.schemas.fit(t.Parameters)
		if err != nil {
			return nil, &wire.Error{Reason: fmt.Sprintf("the parameters of %s do not fit Ollama's form: %v", t.Name, err)}
		}
		chat.Tools = append(chat.Tools, tool{"function", llm.Tool{Name: wire.ToolName(t.Name), Description: t.Description, Parameters: parameters}})
	}
	return chat, nil
}

// A schemaCache holds tools' schemas as Ollama's own types spell them.
type schemaCache struct {
	mu     sync.Mutex
	fitted map[string]json.RawMessage
}

func (c *schemaCache) fit(schema json.RawMessage) (json.RawMessage, error) {
	const most = 4096
	c.mu.Lock()
	defer c.mu.Unlock()
	if known, ok := c.fitted[string(schema)]; ok {
		return known, nil
	}
	parameters := api.ToolFunctionParameters{Type: "object"}
	if len(schema) > 0 {
		if err := json.Unmarshal(schema, &parameters); err != nil {
			return nil, err
		}
	}
	fitted, err := json.Marshal(parameters)
	if err != nil {
		return nil, err
	}
	if c.fitted == nil || len(c.fitted) >= most {
		c.fitted = map[string]json.RawMessage{}
	}
	c.fitted[string(schema)] = fitted
	return fitted, nil
}

func messages(history []*llm.Message) []message {
	out := make([]message, len(history))
	var unanswered []call
	for i, m := range history {
		out[i] = message{Role: m.Role, Content: m.Content, ToolCallID: m.ToolCallID}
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

func calls(made []llm.ToolCall) []call {
	out := make([]call, len(made))
	for i, c := range made {
		out[i] = call{c.ID, function{i, wire.ToolName(c.Function.Name), wire.ObjectArguments(c.Function.Arguments)}}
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
