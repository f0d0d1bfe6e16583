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

// A request suits [wire.Request.Encode]: what may be left out is omitempty, never omitzero.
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
	PromptCacheKey      string          `json:"prompt_cache_key,omitempty"`
	ServiceTier         string          `json:"service_tier,omitempty"`

	Reasoning *effort  `json:"reasoning,omitempty"` // OpenRouter's
	Provider  *routing `json:"provider,omitempty"`  // OpenRouter's
	Thinking  *tagged  `json:"thinking,omitempty"`  // DeepSeek's

	hasImages bool
}

type effort struct {
	Effort string `json:"effort"`
}

type routing struct {
	Sort string `json:"sort"`
}

type tagged struct {
	Type string `json:"type"`
}

type streamOptions struct {
	IncludeUsage bool `json:"include_usage"`
}

type responseFormat struct {
	Type       string `json:"type"`
	JSONSchema struct {
		Name   string          `json:"name"`
		Schema json.RawMessage `json:"schema"`
		Strict bool            `json:"strict,omitempty"`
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
	Type         string    `json:"type"`
	Text         string    `json:"text,omitempty"`
	Image        *imageURL `json:"image_url,omitempty"`
	Thinking     []part    `json:"thinking,omitempty"` // Mistral's
	Closed       bool      `json:"closed,omitempty"`   // Mistral's
	CacheControl *tagged   `json:"cache_control,omitempty"`
}

type imageURL struct {
	URL string `json:"url"`
}

type call struct {
	ID       string        `json:"id"`
	Type     string        `json:"type"`
	Function llm.Function  `json:"function"`
	Extra    *extraContent `json:"extra_content,omitempty"`
}

func newRequest(req *wire.Request, q quirks, host string) *request {
	out := &request{Model: req.Model.Name, Stream: true}
	out.addMessages(req.Messages, q, host)
	for _, t := range q.tools(req) {
		out.Tools = append(out.Tools, tool{Type: "function", Function: t})
	}
	out.askForCaching(req, q)
	out.askForSpeed(req, q)
	if !q.noUsage {
		out.StreamOptions = &streamOptions{IncludeUsage: true}
	}
	if !q.noTemperature {
		out.Temperature = req.Temperature
	}
	switch level := q.effort(req); {
	case level == "":
	case q.dialect == OpenRouter:
		out.Reasoning = &effort{level}
	case q.dialect == DeepSeek && level == noThought:
		out.Thinking = &tagged{"disabled"}
	default:
		out.ReasoningEffort = level
	}
	switch {
	case !q.noCompletionTokens && (q.preferCompletionTokens || q.noMaxTokens):
		out.MaxCompletionTokens = q.outputLimit(req)
	case !q.noMaxTokens:
		out.MaxTokens = q.outputLimit(req)
	}
	if len(req.OutputSchema) > 0 && !q.noSchema && (len(out.Tools) == 0 || q.schemaWithTools) {
		out.ResponseFormat = &responseFormat{Type: "json_schema"}
		out.ResponseFormat.JSONSchema.Name, out.ResponseFormat.JSONSchema.Schema = "output", req.OutputSchema
		out.ResponseFormat.JSONSchema.Strict = req.Labels
	}
	return out
}

// tools returns the request's tools as the server must see them.
func (q quirks) tools(req *wire.Request) []llm.Tool {
	if q.noTools {
		return nil
	}
	offered := make([]llm.Tool, len(req.Tools))
	for i, t := range req.Tools {
		t.Name = wire.ToolName(t.Name)
		if len(t.Parameters) == 0 {
			t.Parameters = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		offered[i] = t
	}
	return offered
}

const fastTier = "priority"

func (r *request) askForSpeed(req *wire.Request, q quirks) {
	switch {
	case !req.Fast || q.noFast:
	case q.dialect == OpenRouter:
		r.Provider = &routing{"throughput"}
	default:
		r.ServiceTier = fastTier
	}
}

func dataURL(image llm.Image) string {
	return "data:" + image.MIMEType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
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
		if m.Role == llm.Assistant {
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
		parts = append(parts, part{Type: "image_url", Image: &imageURL{dataURL(image)}})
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
		out[i] = call{ID: q.callID(c.ID), Type: "function", Function: llm.Function{Name: wire.ToolName(c.Function.Name), Arguments: arguments}}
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
