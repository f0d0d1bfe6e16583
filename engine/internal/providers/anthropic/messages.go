package anthropic

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Thinking  *string         `json:"thinking,omitempty"` // required even if empty
	Signature string          `json:"signature,omitempty"`
	Data      string          `json:"data,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   []block         `json:"content,omitempty"`
	Source    *source         `json:"source,omitempty"`
	Cache     struct {
		Type string `json:"type"`
	} `json:"cache_control,omitzero"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func (b *block) isThought() bool { return b.Type == "thinking" || b.Type == "redacted_thinking" }

// native is a reply's blocks in order. Thoughts are whole, since they are
// signed; text and calls only hold their places, since the message has them.
type native struct {
	Host   string  `json:"host"`
	Blocks []place `json:"blocks"`
}

type place struct {
	block
	Length int `json:"length,omitempty"` // of a text
}

// addMessages gives turns that alternate, and begin and end with the user's.
func (r *request) addMessages(history []*llm.Message, host string, replay bool) {
	for _, m := range history {
		switch m.Role {
		case llm.System:
			r.System = text(m.Content)
		case llm.Assistant:
			var came native
			if !replay || m.Native == nil || m.Native.Protocol != protocolName || json.Unmarshal(m.Native.Data, &came) != nil || came.Host != host {
				came = native{}
			}
			r.add(llm.Assistant, replyBlocks(m, came.Blocks))
		case llm.ToolRole:
			r.add(llm.User, []block{{Type: "tool_result", ToolUseID: callID(m.ToolCallID), Content: content(m)}})
		default:
			r.add(llm.User, content(m))
		}
	}
	if len(r.Messages) == 0 || r.Messages[0].Role != llm.User {
		r.Messages = slices.Insert(r.Messages, 0, message{llm.User, text("Begin.")})
	}
	if r.Messages[len(r.Messages)-1].Role != llm.User {
		r.add(llm.User, text("Continue."))
	}
}

func (r *request) add(role string, blocks []block) {
	if last := len(r.Messages) - 1; last >= 0 && r.Messages[last].Role == role {
		r.Messages[last].Content = append(r.Messages[last].Content, blocks...)
	} else if len(blocks) > 0 {
		r.Messages = append(r.Messages, message{role, blocks})
	}
}

// text makes no block of blank text, which the server refuses.
func text(s string) []block {
	if strings.TrimSpace(s) == "" {
		return nil
	}
	return []block{{Type: "text", Text: s}}
}

func content(m *llm.Message) []block {
	var blocks []block
	for _, image := range m.Images {
		// One image that the server refuses would fail every later request too.
		if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, image.MIMEType) {
			blocks = append(blocks, text(fmt.Sprintf("[An image was left out: this model takes no %s.]", image.MIMEType))...)
			continue
		}
		blocks = append(blocks, block{Type: "image", Source: &source{"base64", image.MIMEType, image.Data}})
	}
	return append(blocks, text(m.Content)...)
}

// replyBlocks puts a reply's text and calls back among its thoughts.
func replyBlocks(m *llm.Message, places []place) []block {
	var blocks []block
	rest, calls := m.Content, m.CallTools
	length := 0
	for _, p := range places {
		length += max(p.Length, 0)
	}
	asWritten := length == len(rest) // not if it has been joined to another
	for _, p := range places {
		switch {
		case p.isThought():
			blocks = append(blocks, p.block)
		case asWritten && p.Length > 0:
			blocks, rest = append(blocks, text(rest[:p.Length])...), rest[p.Length:]
		case asWritten && p.Type == "tool_use" && len(calls) > 0:
			blocks, calls = append(blocks, toolUse(calls[0])), calls[1:]
		}
	}
	blocks = append(blocks, text(rest)...)
	for _, call := range calls {
		blocks = append(blocks, toolUse(call))
	}
	return blocks
}

func toolUse(call llm.ToolCall) block {
	return block{Type: "tool_use", ID: callID(call.ID), Name: wire.ToolName(call.Function.Name), Input: wire.ObjectArguments(call.Function.Arguments)}
}

// callID spells another provider's id in this one's alphabet, the same way each time.
func callID(id string) string {
	if strings.Trim(id, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == "" {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return "call_" + hex.EncodeToString(sum[:10])
}
