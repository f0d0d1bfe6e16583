package openai

import (
	"encoding/json"
	"slices"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

const (
	responsesName = "openai-responses"
	// leastOutput is the lowest output limit that the API takes.
	leastOutput = 16
	// commentaryPhase marks a message that the model writes on its way to a call or an answer.
	commentaryPhase = "commentary"
)

type responsesRequest struct {
	Model        string         `json:"model"`
	Instructions string         `json:"instructions,omitempty"`
	Tools        []functionTool `json:"tools,omitempty"`
	Input        []inputItem    `json:"input"`
	Stream       bool           `json:"stream"`
	// Store is always false: the journal is the only copy of the conversation.
	Store     bool     `json:"store"`
	Include   []string `json:"include,omitempty"`
	Reasoning struct {
		Effort  string `json:"effort,omitempty"`
		Summary string `json:"summary,omitempty"`
	} `json:"reasoning,omitzero"`
	Text struct {
		Format textFormat `json:"format"`
	} `json:"text,omitzero"`
	Temperature     *float64 `json:"temperature,omitempty"`
	MaxOutputTokens int      `json:"max_output_tokens,omitempty"`
	PromptCacheKey  string   `json:"prompt_cache_key,omitempty"`
	ServiceTier     string   `json:"service_tier,omitempty"`

	hasImages, hasReasoning bool
}

// Strict is false in both of these, labels aside, since it allows no optional property.
type (
	functionTool struct {
		Type string `json:"type"`
		llm.Tool
		Strict bool `json:"strict"`
	}
	textFormat struct {
		Type   string          `json:"type"`
		Name   string          `json:"name"`
		Schema json.RawMessage `json:"schema"`
		Strict bool            `json:"strict"`
	}
)

// An inputItem is a message, reasoning, a call or a call's result.
type inputItem struct {
	Type    string `json:"type"`
	Role    string `json:"role,omitempty"`
	Content any    `json:"content,omitempty"` // text, or []inputPart
	Phase   string `json:"phase,omitempty"`

	CallID    string `json:"call_id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Output    any    `json:"output,omitempty"` // as Content

	*reasoningItem
}

type inputPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
}

type reasoningItem struct {
	ID        string          `json:"id"`
	Summary   json.RawMessage `json:"summary"`
	Encrypted string          `json:"encrypted_content"`
}

// An origin is who wrote some reasoning. Nobody else can decrypt it.
type origin struct {
	Host  string `json:"host"`
	Model string `json:"model"`
}

// carried is what a reply must bring back for the model to go on where it left off.
type carried struct {
	origin
	Reasoning []placedReasoning `json:"reasoning,omitempty"`
	Phase     string            `json:"phase,omitempty"`
	// Commentary came before a final answer, and is not part of the message's text.
	Commentary string `json:"commentary,omitempty"`
}

type placedReasoning struct {
	reasoningItem
	// After counts the calls that came before it.
	After int `json:"after,omitempty"`
}

func newResponsesRequest(req *wire.Request, q quirks, from origin) *responsesRequest {
	out := &responsesRequest{Model: req.Model.Name, Stream: true, Input: make([]inputItem, 0, len(req.Messages))}
	for _, m := range req.Messages {
		out.add(m, q, from)
	}
	for _, t := range q.tools(req) {
		out.Tools = append(out.Tools, functionTool{Type: "function", Tool: t})
	}
	if !q.noEncrypted {
		out.Include = []string{"reasoning.encrypted_content"}
	}
	out.Reasoning.Effort = q.effort(req)
	if !q.noSummary && out.Reasoning.Effort != noThought {
		out.Reasoning.Summary = "auto"
	}
	if len(req.OutputSchema) > 0 && !q.noSchema && (len(out.Tools) == 0 || q.schemaWithTools) {
		out.Text.Format = textFormat{Type: "json_schema", Name: "output", Schema: req.OutputSchema, Strict: req.Labels}
	}
	if !q.noTemperature {
		out.Temperature = req.Temperature
	}
	if limit := q.outputLimit(req); limit > 0 && q.tooManyTokens != leastOutput {
		out.MaxOutputTokens = max(limit, leastOutput)
	}
	if q.cacheKey {
		out.PromptCacheKey = cacheKey(req)
	}
	if req.Fast && !q.noFast {
		out.ServiceTier = fastTier
	}
	return out
}

func (r *responsesRequest) add(m *llm.Message, q quirks, from origin) {
	if q.noImages {
		m = wire.WithoutImages(m)
	}
	switch m.Role {
	case llm.System:
		r.Instructions = m.Content
	case llm.Assistant:
		r.addReply(m, q, from)
	case llm.ToolRole:
		r.Input = append(r.Input, inputItem{Type: "function_call_output", CallID: q.callID(m.ToolCallID), Output: r.content(m)})
	default:
		r.Input = append(r.Input, inputItem{Type: "message", Role: m.Role, Content: r.content(m)})
	}
}

// addReply puts each piece of reasoning back in front of what it led to.
func (r *responsesRequest) addReply(m *llm.Message, q quirks, from origin) {
	var came carried
	if m.Native == nil || m.Native.Protocol != responsesName || json.Unmarshal(m.Native.Data, &came) != nil || came.origin != from || q.noReasoning {
		came = carried{}
	}
	think := func(after int) {
		for i := range came.Reasoning {
			if placed := &came.Reasoning[i]; placed.After == after {
				r.Input, r.hasReasoning = append(r.Input, inputItem{Type: "reasoning", reasoningItem: &placed.reasoningItem}), true
			}
		}
	}
	think(0)
	if came.Commentary != "" {
		r.Input = append(r.Input, inputItem{Type: "message", Role: m.Role, Content: came.Commentary, Phase: commentaryPhase})
	}
	if m.Content != "" {
		r.Input = append(r.Input, inputItem{Type: "message", Role: m.Role, Content: m.Content, Phase: came.Phase})
	}
	for i, c := range q.calls(m.CallTools) {
		if i > 0 {
			think(i)
		}
		r.Input = append(r.Input, inputItem{Type: "function_call", CallID: c.ID, Name: c.Function.Name, Arguments: c.Function.Arguments})
	}
}

func (r *responsesRequest) content(m *llm.Message) any {
	if len(m.Images) == 0 {
		return m.Content
	}
	r.hasImages = true
	var parts []inputPart
	for _, image := range m.Images {
		parts = append(parts, inputPart{Type: "input_image", ImageURL: dataURL(image), Detail: "auto"})
	}
	if m.Content != "" {
		parts = slices.Insert(parts, 0, inputPart{Type: "input_text", Text: m.Content})
	}
	return parts
}
