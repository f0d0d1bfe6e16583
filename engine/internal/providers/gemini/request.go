package gemini

import (
	"encoding/json"
	"strings"

	"github.com/catena/catena/engine/internal/providers/toolschema"
	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

type request struct {
	System      *content         `json:"systemInstruction,omitempty"`
	Tools       []toolset        `json:"tools,omitempty"`
	Contents    []content        `json:"contents"`
	Config      generationConfig `json:"generationConfig,omitzero"`
	ServiceTier string           `json:"serviceTier,omitempty"`
	// Continuation is the token of a reply that paused.
	Continuation string `json:"continuationToken,omitempty"`
}

type toolset struct {
	Functions []function `json:"functionDeclarations"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parametersJsonSchema,omitempty"`
}

type generationConfig struct {
	Temperature *float64        `json:"temperature,omitempty"`
	MaxTokens   int             `json:"maxOutputTokens,omitempty"`
	MIMEType    string          `json:"responseMimeType,omitempty"`
	Schema      json.RawMessage `json:"responseJsonSchema,omitempty"`
	Thinking    thinkingConfig  `json:"thinkingConfig,omitzero"`
}

// beforeThree reports whether a model is older than Gemini 3, which brought
// thinking levels, checked signatures and images inside tool results.
func beforeThree(model string) bool { return wire.ContainsAny(model, "gemini-1.", "gemini-2.") }

func (p *protocol) newRequest(req *wire.Request, q quirks, host string) *request {
	out := &request{Config: generationConfig{Temperature: req.Temperature, MaxTokens: req.MaxTokens}}
	if req.Model.Thinking {
		out.Config.Thinking = thinking(req.Think, req.Model.Name, q)
		if !out.Config.Thinking.isOff() {
			out.Config.MaxTokens = req.LimitWithThought()
		}
	}
	stored, _ := p.outputLimits.Load(req.Model.Name)
	if limit, _ := stored.(int); limit > 0 {
		out.Config.MaxTokens = min(out.Config.MaxTokens, limit)
	}
	out.addMessages(req.Messages, host, !q.noReplay, beforeThree(req.Model.Name))
	if len(req.Tools) > 0 {
		out.Tools = []toolset{{p.functions(req.Tools)}}
	} else if len(req.OutputSchema) > 0 && !q.noSchema { // many models refuse the two together
		if schema, err := p.schemas.Adapt(req.OutputSchema, toolschema.GeminiOutput); err == nil {
			out.Config.MIMEType, out.Config.Schema = "application/json", schema
		}
	}
	if req.Fast && !q.noFast {
		out.ServiceTier = "priority"
	}
	return out
}

func (p *protocol) functions(tools []llm.Tool) []function {
	functions := make([]function, len(tools))
	for i, t := range tools {
		functions[i] = function{functionName(t.Name), t.Description, t.Parameters}
		if narrowed, err := p.schemas.Adapt(t.Parameters, toolschema.GeminiArguments); err == nil {
			functions[i].Parameters = narrowed
		}
	}
	return functions
}

// functionName is the tool's usual spelling, but may not begin with a digit or a dash.
func functionName(tool string) string {
	name := wire.ToolName(tool)
	if strings.IndexAny(name, "0123456789-") == 0 {
		return "_" + name
	}
	return name
}
