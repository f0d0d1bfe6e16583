package anthropic

import (
	"cmp"
	"encoding/json"

	"github.com/catena/catena/engine/internal/providers/toolschema"
	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

const (
	// The API requires a limit. These stand in when the request has none.
	usualMaxTokens, unlistedMaxTokens = 32_000, 8192
	leastBudget                       = 1024
)

type request struct {
	Model       string       `json:"model"`
	MaxTokens   int          `json:"max_tokens"`
	Stream      bool         `json:"stream"`
	Tools       []tool       `json:"tools,omitempty"`
	System      []block      `json:"system,omitempty"`
	Messages    []message    `json:"messages"`
	Temperature *float64     `json:"temperature,omitempty"`
	Thinking    thinking     `json:"thinking,omitzero"`
	Output      outputConfig `json:"output_config,omitzero"`
	Speed       string       `json:"speed,omitempty"`

	betas []string
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
}

type thinking struct {
	Type    string `json:"type"`
	Budget  int    `json:"budget_tokens,omitempty"`
	Display string `json:"display,omitempty"`
	Binding struct {
		OnMismatch string `json:"prefix_mismatch_behavior"`
	} `json:"block_binding,omitzero"`
}

type outputConfig struct {
	Effort string  `json:"effort,omitempty"`
	Format *format `json:"format,omitempty"`
}

type format struct {
	Type   string          `json:"type"`
	Schema json.RawMessage `json:"schema"`
}

func (p *protocol) newRequest(req *wire.Request, q quirks, host string) *request {
	stored, _ := p.listings.Load(req.Model.Name)
	listed, _ := stored.(listing)
	can := listed.can()
	out := &request{Model: req.Model.Name, Stream: true, MaxTokens: cmp.Or(req.MaxTokens, unlistedMaxTokens)}
	if listed.MaxTokens > 0 {
		out.MaxTokens = min(cmp.Or(req.MaxTokens, usualMaxTokens), listed.MaxTokens)
	}
	out.addMessages(req.Messages, host, !q.noReplay)
	out.markForCache()
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, tool{wire.ToolName(t.Name), t.Description, t.Parameters})
	}
	out.think(req.Think, can, q)
	// The models that take no thinking budget take no temperature either.
	takesTemperature := !q.noTemperature && (can.Thinking.Types.Enabled.Supported || !can.Thinking.Supported)
	if req.Temperature != nil && takesTemperature && (out.Thinking.Type == "" || out.Thinking.Type == "disabled") {
		out.Temperature = new(min(*req.Temperature, 1))
	}
	if len(req.OutputSchema) > 0 && can.StructuredOutputs.Supported && !q.noFormat {
		// A schema that cannot be enforced is still in the instruction, and the reply is checked.
		if schema, err := p.schemas.Adapt(req.OutputSchema, toolschema.AnthropicOutput); err == nil {
			out.Output.Format = &format{"json_schema", schema}
		}
	}
	if req.Fast && !q.noFast {
		out.Speed, out.betas = "fast", append(out.betas, "fast-mode-2026-02-01")
	}
	return out
}

func (r *request) think(level llm.Think, can *capabilities, q quirks) {
	types := can.Thinking.Types
	alwaysThinks := types.Disabled != nil && !types.Disabled.Supported
	switch {
	case level == "off" && !alwaysThinks:
		if types.Adaptive.Supported || types.Enabled.Supported {
			r.Thinking.Type = "disabled"
		}
	case types.Adaptive.Supported && (level != "" || alwaysThinks || q.dropStale):
		r.Thinking = thinking{Type: "adaptive", Display: "summarized"} // newer models hide it otherwise
		r.Output.Effort = effort(level, can)
		if q.dropStale {
			r.Thinking.Binding.OnMismatch, r.betas = "drop_block", append(r.betas, "thinking-binding-controls-2026-08-01")
		}
	case types.Enabled.Supported && level != "" && r.MaxTokens > leastBudget && r.turnMayThink():
		// Thinking spends the output limit, so half is kept for the answer.
		r.Thinking = thinking{Type: "enabled", Budget: max(min(budget(level), r.MaxTokens/2), leastBudget)}
	}
}

func effort(level llm.Think, can *capabilities) string {
	switch e := can.Effort; {
	case level == "xhigh" && e.Xhigh.Supported:
		return "xhigh"
	case (level == "xhigh" || level == "high") && e.High.Supported:
		return "high"
	case level == "medium" && e.Medium.Supported:
		return "medium"
	case (level == "low" || level == "minimal" || level == "off") && e.Low.Supported:
		return "low"
	}
	return ""
}

func budget(level llm.Think) int {
	return map[llm.Think]int{"low": 4096, "medium": 8192, "high": 16384, "xhigh": 32768}[level]
}

// turnMayThink reports whether a budget may be given: not in a run of tool calls
// that began without thinking, as one that another model began did.
func (r *request) turnMayThink() bool {
	may := true
	for i := len(r.Messages) - 1; i > 0 && r.Messages[i].Content[0].Type == "tool_result"; i -= 2 {
		may = r.Messages[i-1].Content[0].isThought()
	}
	return may
}

// markForCache marks the end of the tools and instruction, the end of the
// prompt, and where the last prompt ended, which the server may not look back to.
func (r *request) markForCache() {
	mark := func(blocks []block) {
		if len(blocks) > 0 {
			blocks[len(blocks)-1].Cache.Type = "ephemeral"
		}
	}
	mark(r.System)
	for i := len(r.Messages) - 1; i >= max(len(r.Messages)-3, 0); i -= 2 {
		mark(r.Messages[i].Content)
	}
}
