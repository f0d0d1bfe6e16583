package openai

import (
	"cmp"
	"encoding/json"

	"github.com/catena/catena/engine/llm"
)

const (
	protocolName = "openai"
	// unsigned is what Gemini takes as the signature of another model's call.
	unsigned = "skip_thought_signature_validator"
	// inContent is the [reasoning.Field] of thoughts that come as parts of the content, as Mistral's do.
	inContent = "content"
)

// reasoning records how a server sent its thoughts. It wants them back the same
// way with the calls they led to, and another server may refuse that field.
type reasoning struct {
	Host    string            `json:"host"`
	Field   string            `json:"field,omitempty"`
	Details []reasoningDetail `json:"details,omitempty"`
	// Signatures are by the position of their calls.
	Signatures map[int]string `json:"signatures,omitempty"`
}

type reasoningDetail struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	Format    string `json:"format,omitempty"`
	Index     *int   `json:"index,omitempty"`
	Text      string `json:"text,omitempty"`
	Summary   string `json:"summary,omitempty"`
	Data      string `json:"data,omitempty"`
	Signature string `json:"signature,omitempty"`
}

// take returns the thought in a delta, once even if it came in two fields.
func (r *reasoning) take(d *delta) string {
	detailed := ""
	for _, detail := range d.ReasoningDetails {
		detailed += detail.Text + detail.Summary
		r.addDetail(detail)
	}
	switch {
	case d.ReasoningContent != "":
		r.Field = "reasoning_content"
	case d.Reasoning != "":
		r.Field = "reasoning"
	case d.Content.thought != "":
		r.Field = inContent
	}
	return cmp.Or(d.ReasoningContent, d.Reasoning, detailed, d.Content.thought)
}

// addDetail joins the pieces of one block, since a signature covers all of it.
func (r *reasoning) addDetail(next reasoningDetail) {
	if len(r.Details) > 0 {
		last := &r.Details[len(r.Details)-1]
		sameIndex := last.Index == nil || next.Index == nil || *last.Index == *next.Index
		if last.Type == next.Type && sameIndex && last.Signature == "" && next.Data == "" {
			last.Text += next.Text
			last.Summary += next.Summary
			last.Signature = next.Signature
			return
		}
	}
	r.Details = append(r.Details, next)
}

func (r *reasoning) native() *llm.Native {
	if r.Field == "" && len(r.Details) == 0 && len(r.Signatures) == 0 {
		return nil
	}
	data, _ := json.Marshal(r) // strings and numbers always encode
	return &llm.Native{Protocol: protocolName, Data: data}
}

func (out *message) returnReasoning(m *llm.Message, q quirks, host string) {
	if q.needsReasoning {
		out.ReasoningContent = new(cmp.Or(m.Thinking, " ")) // DeepSeek takes an empty one for a missing one
		return
	}
	if q.needsSignature && len(out.ToolCalls) > 0 {
		out.ToolCalls[0].sign(unsigned)
	}
	var came reasoning
	if q.noReasoning || m.Native == nil || m.Native.Protocol != protocolName || json.Unmarshal(m.Native.Data, &came) != nil || came.Host != host {
		return
	}
	if came.Field == inContent {
		out.Content = thoughtAndText(m)
	}
	if len(out.ToolCalls) == 0 {
		return
	}
	for i := range out.ToolCalls {
		out.ToolCalls[i].sign(came.Signatures[i])
	}
	out.ReasoningDetails = came.Details
	switch came.Field {
	case "reasoning_content":
		out.ReasoningContent = &m.Thinking
	case "reasoning":
		out.Reasoning = m.Thinking
	}
}

func thoughtAndText(m *llm.Message) []part {
	parts := []part{{Type: "thinking", Thinking: []part{{Type: "text", Text: cmp.Or(m.Thinking, " ")}}, Closed: true}}
	if m.Content != "" {
		parts = append(parts, part{Type: "text", Text: m.Content})
	}
	return parts
}

func (c *call) sign(signature string) {
	if signature != "" {
		c.Extra = &extraContent{}
		c.Extra.Google.Signature = signature
	}
}
