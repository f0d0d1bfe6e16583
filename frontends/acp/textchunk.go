package acp

import sdk "github.com/coder/acp-go-sdk"

// A textChunk is the SDK's notification of a piece of text, without its two unions. The
// SDK encodes a union, decodes it and encodes it again. Going round that takes a quarter
// off the load of 200 turns, without which Contenox is faster at it.
type textChunk struct {
	SessionID sdk.SessionId `json:"sessionId"`
	Update    struct {
		Content   sdk.ContentBlockText `json:"content"`
		MessageID *sdk.MessageId       `json:"messageId,omitempty"`
		Kind      string               `json:"sessionUpdate"`
	} `json:"update"`
}

// wireForm gives a value that encodes as n does.
func wireForm(n sdk.SessionNotification) any {
	chunk := textChunk{SessionID: n.SessionId}
	var content sdk.ContentBlock
	var meta sdk.Meta
	switch u := n.Update; {
	case u.AgentMessageChunk != nil:
		chunk.Update.Kind, chunk.Update.MessageID = "agent_message_chunk", u.AgentMessageChunk.MessageId
		content, meta = u.AgentMessageChunk.Content, u.AgentMessageChunk.Meta
	case u.UserMessageChunk != nil:
		chunk.Update.Kind, chunk.Update.MessageID = "user_message_chunk", u.UserMessageChunk.MessageId
		content, meta = u.UserMessageChunk.Content, u.UserMessageChunk.Meta
	}
	if content.Text == nil || meta != nil || n.Meta != nil {
		return n
	}
	chunk.Update.Content = *content.Text
	chunk.Update.Content.Type = "text"
	return chunk
}
