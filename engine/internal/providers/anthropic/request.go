package anthropic

import (
	"cmp"
	"encoding/json"

	"github.com/catena/catena/engine/internal/providers/toolschema"
	"github.com/catena/catena/engine/internal/providers/wire"
)

// The API requires an output limit. These stand in when the request has none.
const (
	modestMaxTokens = 8192 // for a model of which nothing is known
	usualMaxTokens  = 32_000
	xhighMaxTokens  = 64_000 // what Anthropic advises as the least for that effort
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
	// Eager has arguments sent as they are written. Otherwise a large file is minutes of silence.
	Eager bool `json:"eager_input_streaming,omitempty"`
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
	takes := listed.thinkingTypes(req.Model.Name, q.refused)
	out := &request{Model: req.Model.Name, Stream: true, MaxTokens: outputLimit(req, listed, takes, q)}
	out.addMessages(req.Messages, host, !q.noReplay)
	out.markForCache()
	eager := isClaude(req.Model.Name) && !q.noEagerInput
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, tool{wire.ToolName(t.Name), t.Description, t.Parameters, eager})
	}
	out.think(req.Think, takes, can, q)
	// The models that take no thinking budget take no temperature either.
	takesTemperature := !q.noTemperature && (takes.enabled || !takes.adaptive)
	if req.Temperature != nil && takesTemperature && (out.Thinking.Type == "" || out.Thinking.Type == disabled) {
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

func outputLimit(req *wire.Request, listed listing, takes thinkingTypes, q quirks) int {
	asked := req.MaxTokens
	if takes.alwaysThinks() {
		asked = req.LimitWithThought()
	}
	usual := usualMaxTokens
	switch {
	case listed.MaxTokens == 0 && (!isClaude(req.Model.Name) || generation(req.Model.Name) == 3):
		usual = modestMaxTokens
	case req.Think == "xhigh":
		usual = xhighMaxTokens
	}
	limit := cmp.Or(asked, usual)
	return min(limit, cmp.Or(q.maxTokens, listed.MaxTokens, limit))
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
