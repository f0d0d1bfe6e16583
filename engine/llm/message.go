// Package llm holds what the engine and a language model say to each other.
// Nothing here belongs to one provider.
package llm

import "encoding/json"

// A Role says who a message is from.
type Role = string

// The roles.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	ToolRole  Role = "tool"
)

// A Message is one entry of a conversation. Histories share messages, so none
// is changed once made. The field names are those that chain templates read.
type Message struct {
	Role       Role       `json:"role"`
	Content    string     `json:"content"`
	Thinking   string     `json:"thinking,omitempty"`
	Images     []Image    `json:"images,omitempty"`
	CallTools  []ToolCall `json:"callTools,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	// Native is what the provider that wrote the message must get back with it.
	Native *Native `json:"native,omitempty"`
	// Saw lists the local files whose text the message gives. It is for the file tools, and goes to no model.
	Saw []FileVersion `json:"-"`
	// Notes lists the paths of the project's notes that came with the message.
	Notes []string `json:"-"`
}

// Native is data that only one provider protocol understands.
type Native struct {
	Protocol string          `json:"protocol"`
	Data     json.RawMessage `json:"data"`
}

// An Image is a picture in a message.
type Image struct {
	MIMEType string `json:"mime_type"`
	Data     []byte `json:"data"`
}

// A ToolCall is a model's request to use a tool.
type ToolCall struct {
	ID       string   `json:"id"`
	Function Function `json:"function"`
}

// Function names the tool of a call, as "toolset.tool" if it is one that was
// offered, and holds the arguments as the model wrote them: maybe not JSON.
type Function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// BytesPerToken is the rule of thumb behind every estimate of a prompt's size.
const BytesPerToken = 4

// imageTokens is about what hosted models charge for a screenshot.
const imageTokens = 1000

// Tokens estimates what the message takes of a model's window.
func (m *Message) Tokens() int {
	size := len(m.Content)
	for _, call := range m.CallTools {
		size += len(call.Function.Name) + len(call.Function.Arguments)
	}
	return (size+BytesPerToken-1)/BytesPerToken + imageTokens*len(m.Images)
}

// InterruptedResult stands in for the result of a call that has none, since
// providers refuse a history in which a call is not answered.
func InterruptedResult(call ToolCall) *Message {
	return &Message{Role: ToolRole, ToolCallID: call.ID, Content: "The call was interrupted and has no result."}
}
