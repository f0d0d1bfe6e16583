package anthropic

import (
	"strconv"
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// The types of thinking. The last two turn it off, and a model takes at most one of them.
const (
	adaptive     = "adaptive"
	enabled      = "enabled"
	disabled     = "disabled"
	betweenTools = "between_tools"
)

const leastBudget = 1024

type thinking struct {
	Type    string `json:"type"`
	Budget  int    `json:"budget_tokens,omitempty"`
	Display string `json:"display,omitempty"`
	Binding struct {
		OnMismatch string `json:"prefix_mismatch_behavior"`
	} `json:"block_binding,omitzero"`
}

// thinkingTypes is a set of the types.
type thinkingTypes struct{ adaptive, enabled, disabled, betweenTools bool }

func (t *thinkingTypes) add(name string) {
	switch name {
	case adaptive:
		t.adaptive = true
	case enabled:
		t.enabled = true
	case disabled:
		t.disabled = true
	case betweenTools:
		t.betweenTools = true
	}
}

func (t thinkingTypes) without(other thinkingTypes) thinkingTypes {
	return thinkingTypes{
		adaptive: t.adaptive && !other.adaptive, enabled: t.enabled && !other.enabled,
		disabled: t.disabled && !other.disabled, betweenTools: t.betweenTools && !other.betweenTools,
	}
}

func (t thinkingTypes) alwaysThinks() bool { return !t.disabled && !t.betweenTools }

// thinkingTypes gives those that a model may be sent. Where a gateway lists none,
// the model's name gives the first guess, and each refusal leads to the next.
func (l listing) thinkingTypes(model string, refused thinkingTypes) thinkingTypes {
	if l.Capabilities == nil {
		newer := thinksByDefault(model)
		return thinkingTypes{
			adaptive: newer || refused.enabled || refused.disabled, enabled: !newer || refused.adaptive,
			disabled: true, betweenTools: true,
		}.without(refused)
	}
	listed := l.Capabilities.Thinking.Types
	return thinkingTypes{
		adaptive: listed.Adaptive.Supported, enabled: listed.Enabled.Supported,
		disabled: listed.Disabled == nil || listed.Disabled.Supported, betweenTools: listed.BetweenTools.Supported,
	}.without(refused)
}

// generation is the first number in the name of a Claude, however a gateway spells the rest, or 0.
func generation(model string) int {
	_, rest, _ := strings.Cut(model, "claude-")
	numbers := strings.FieldsFunc(rest, func(r rune) bool { return r < '0' || r > '9' })
	if len(numbers) == 0 {
		return 0
	}
	first, _ := strconv.Atoi(numbers[0])
	return first
}

// thinksByDefault reports whether a model thinks unasked, which no listing says.
func thinksByDefault(model string) bool {
	return generation(model) >= 5 || wire.ContainsAny(model, "claude-fable", "claude-mythos")
}

func (r *request) think(level llm.Think, takes thinkingTypes, can *capabilities, q quirks) {
	switch {
	case level == "off" && takes.disabled:
		if takes.adaptive || takes.enabled {
			r.Thinking.Type = disabled
		}
	case level == "off" && takes.betweenTools:
		r.Thinking.Type = betweenTools
	case takes.adaptive && (level != "" || !takes.disabled || thinksByDefault(r.Model) || q.dropStale):
		// Newer models hide their thought otherwise, and are silent for as long as it takes.
		r.Thinking = thinking{Type: adaptive, Display: "summarized"}
		r.Output.Effort = effort(level, can, q)
		if q.dropStale {
			r.Thinking.Binding.OnMismatch, r.betas = "drop_block", append(r.betas, "thinking-binding-controls-2026-08-01")
		}
	case takes.enabled && level != "" && level != "off" && r.MaxTokens > leastBudget && r.turnMayThink():
		// Thinking spends the output limit, so half is kept for the answer.
		r.Thinking = thinking{Type: enabled, Budget: max(min(budget(level), r.MaxTokens/2), leastBudget)}
	}
}

func effort(level llm.Think, can *capabilities, q quirks) string {
	if level == "" || q.noEffort {
		return ""
	}
	e := can.Effort
	takes := map[llm.Think]bool{"low": e.Low.Supported, "medium": e.Medium.Supported, "high": e.High.Supported, "xhigh": e.Xhigh.Supported && !q.noXhigh}
	return string(wire.NearestLevel(level, func(l llm.Think) bool { return takes[l] }))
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
