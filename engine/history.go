package engine

import (
	"slices"
	"strings"

	"github.com/catena/catena/engine/llm"
)

// A History is a conversation as a value in a chain. It is never changed:
// adding to one gives another that shares its messages.
type History struct {
	Messages     []*llm.Message `json:"messages"`
	Model        string         `json:"model,omitempty"`
	InputTokens  int            `json:"inputTokens"`
	OutputTokens int            `json:"outputTokens"`
	FinishReason llm.Stop       `json:"finishReason,omitempty"`

	// Window is the limit in tokens that the last reply had, or 0.
	Window int `json:"window,omitempty"`

	offer *offer        // to the model that wrote the last reply
	calls *pendingCalls // of the last reply
	kept  int           // the last reply's [llm.Reply.Kept]
	// epoch is not 0 if the history starts with the session's conversation. Each compaction of that adds 1.
	epoch int
}

// String returns the text of the last message, which is how templates print a history.
func (h *History) String() string {
	if len(h.Messages) == 0 {
		return ""
	}
	return h.Messages[len(h.Messages)-1].Content
}

func (h *History) with(messages ...*llm.Message) *History {
	next := *h
	next.Messages = slices.Concat(h.Messages, messages)
	return &next
}

// withoutCutReply gives the history to ask again from.
func (h *History) withoutCutReply() *History {
	before := *h
	before.Messages, before.FinishReason = h.Messages[:len(h.Messages)-1], ""
	return &before
}

// last returns the latest message of a role that has text, or nil.
func (h *History) last(role llm.Role) *llm.Message {
	for _, m := range slices.Backward(h.Messages) {
		if m.Role == role && strings.TrimSpace(m.Content) != "" {
			return m
		}
	}
	return nil
}

// sent returns the messages that the model had before it for the reply that ends the history.
func (h *History) sent() []*llm.Message {
	if h.kept > 0 { // of those that were kept, the first may lie further back, and the reply takes its place in the count
		return h.Messages[max(len(h.Messages)-h.kept, 0):]
	}
	return h.Messages
}

// filesSeen lists the file versions in the messages that were sent.
func (h *History) filesSeen() (seen []llm.FileVersion) {
	for _, m := range h.sent() {
		seen = append(seen, m.Saw...)
	}
	return seen
}

// unanswered returns the calls of the final assistant message that have no result yet.
func (h *History) unanswered() []llm.ToolCall {
	i := len(h.Messages) - 1
	for i >= 0 && h.Messages[i].Role == llm.ToolRole {
		i--
	}
	if i < 0 || len(h.Messages[i].CallTools) == 0 {
		return nil
	}
	results := h.Messages[i+1:]
	return slices.DeleteFunc(slices.Clone(h.Messages[i].CallTools), func(call llm.ToolCall) bool {
		return slices.ContainsFunc(results, func(m *llm.Message) bool { return m.ToolCallID == call.ID })
	})
}

// newest keeps the latest maxBytes of the history's text.
func (h *History) newest(maxBytes int) *History {
	for i, m := range slices.Backward(h.Messages) {
		size := len(m.Content) + len(m.Thinking)
		if size <= maxBytes {
			maxBytes -= size
			continue
		}
		next := *h
		next.Messages, next.epoch = h.Messages[i+1:], 0
		if maxBytes > 0 {
			cut := &llm.Message{
				Role: m.Role, Content: head(m.Content, maxBytes), Images: m.Images, CallTools: m.CallTools, ToolCallID: m.ToolCallID,
			}
			next.Messages = slices.Concat([]*llm.Message{cut}, next.Messages)
		}
		return &next
	}
	return h
}

func (h *History) transcript() string {
	var b strings.Builder
	for _, m := range h.Messages {
		if m.Content != "" {
			b.WriteString(m.Role + ": " + m.Content + "\n")
		}
	}
	return b.String()
}
