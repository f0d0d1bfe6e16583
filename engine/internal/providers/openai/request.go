package openai

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

type request struct {
	Model               string          `json:"model"`
	Tools               []tool          `json:"tools,omitempty"`
	Messages            []message       `json:"messages"`
	Stream              bool            `json:"stream"`
	StreamOptions       *streamOptions  `json:"stream_options,omitempty"`
	Temperature         *float64        `json:"temperature,omitempty"`
	MaxTokens           int             `json:"max_tokens,omitempty"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string          `json:"reasoning_effort,omitempty"`
	ResponseFormat      *responseFormat `json:"response_format,omitempty"`

	hasImages bool
}

type streamOptions struct {
	IncludeUsage bool `json:"include_usage"`
}

type responseFormat struct {
	Type       string `json:"type"`
	JSONSchema struct {
		Name   string          `json:"name"`
		Schema json.RawMessage `json:"schema"`
	} `json:"json_schema"`
}

type tool struct {
	Type     string   `json:"type"`
	Function llm.Tool `json:"function"`
}

type message struct {
	Role             string            `json:"role"`
	Content          any               `json:"content"` // text, or []part
	ToolCalls        []call            `json:"tool_calls,omitempty"`
	ToolCallID       string            `json:"tool_call_id,omitempty"`
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	Reasoning        string            `json:"reasoning,omitempty"`
	ReasoningDetails []reasoningDetail `json:"reasoning_details,omitempty"`
}

type part struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
}

type call struct {
	ID       string       `json:"id"`
	Type     string       `json:"type"`
	Function llm.Function `json:"function"`
}

func newRequest(req *wire.Request, q quirks, host string) *request {
	out := &request{Model: req.Model.Name, Stream: true}
	out.addMessages(req.Messages, q, host)
	if !q.noTools {
		for _, t := range req.Tools {
			t.Name = wire.ToolName(t.Name)
			if len(t.Parameters) == 0 {
				t.Parameters = json.RawMessage(`{"type":"object","properties":{}}`)
			}
			out.Tools = append(out.Tools, tool{Type: "function", Function: t})
		}
	}
	if !q.noUsage {
		out.StreamOptions = &streamOptions{IncludeUsage: true}
	}
	if !q.noTemperature {
		out.Temperature = req.Temperature
	}
	if !q.noEffort {
		out.ReasoningEffort = string(req.Think)
		if req.Think == "off" {
			out.ReasoningEffort = "none"
		}
	}
	switch {
	case q.tooManyTokens > 0 && req.MaxTokens >= q.tooManyTokens: // the server's own limit is the tighter
	case !q.noCompletionTokens && (q.preferCompletionTokens || q.noMaxTokens):
		out.MaxCompletionTokens = req.MaxTokens
	case !q.noMaxTokens:
		out.MaxTokens = req.MaxTokens
	}
	if len(req.OutputSchema) > 0 && !q.noSchema && (len(out.Tools) == 0 || q.schemaWithTools) {
		out.ResponseFormat = &responseFormat{Type: "json_schema"}
		out.ResponseFormat.JSONSchema.Name, out.ResponseFormat.JSONSchema.Schema = "output", req.OutputSchema
	}
	return out
}

func (r *request) addMessages(history []*llm.Message, q quirks, host string) {
	r.Messages = make([]message, 0, len(history))
	var resultImages []llm.Image // a tool message cannot hold them, so a user message follows
	for i, m := range history {
		if q.noImages {
			m = wire.WithoutImages(m)
		}
		out := message{Role: m.Role, Content: &m.Content, ToolCallID: q.callID(m.ToolCallID)}
		if m.Role == llm.ToolRole {
			resultImages = append(resultImages, m.Images...)
		} else if len(m.Images) > 0 {
			out.Content = r.parts(m.Content, m.Images)
		}
		if len(m.CallTools) > 0 {
			out.ToolCalls = q.calls(m.CallTools)
			out.returnReasoning(m, q, host)
		}
		r.add(out, q)
		if len(resultImages) > 0 && (i+1 == len(history) || history[i+1].Role != llm.ToolRole) {
			r.add(message{Role: llm.User, Content: r.parts("Images from the tool results above.", resultImages)}, q)
			resultImages = nil
		}
	}
}

func (r *request) add(m message, q quirks) {
	if last := len(r.Messages) - 1; q.mistral && m.Role == llm.User && last >= 0 && r.Messages[last].Role == llm.ToolRole {
		r.Messages = append(r.Messages, message{Role: llm.Assistant, Content: "Noted."})
	}
	r.Messages = append(r.Messages, m)
}

func (r *request) parts(text string, images []llm.Image) []part {
	r.hasImages = true
	var parts []part
	if text != "" {
		parts = append(parts, part{Type: "text", Text: text})
	}
	for _, image := range images {
		p := part{Type: "image_url"}
		p.Image.URL = "data:" + image.MIMEType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
		parts = append(parts, p)
	}
	return parts
}

func (q quirks) calls(made []llm.ToolCall) []call {
	out := make([]call, len(made))
	for i, c := range made {
		arguments := c.Function.Arguments
		// Servers parse these for the chat template, and one bad call would
		// fail every later request. Its result says what was wrong.
		if !strings.HasPrefix(strings.TrimSpace(arguments), "{") || !json.Valid([]byte(arguments)) {
			arguments = "{}"
		}
		out[i] = call{q.callID(c.ID), "function", llm.Function{Name: wire.ToolName(c.Function.Name), Arguments: arguments}}
	}
	return out
}

// callID spells an id as the server needs it, the same way each time.
func (q quirks) callID(id string) string {
	const longestID, mistralID = 40, 9
	if id == "" || !q.mistral && len(id) <= longestID {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return base32.StdEncoding.EncodeToString(sum[:10])[:mistralID]
}
