package openai

import (
	"cmp"

	"github.com/catena/catena/engine/llm"
)

// usage is what a chat completion says of its tokens and its cost.
type usage struct {
	Prompt     int         `json:"prompt_tokens"`
	Completion int         `json:"completion_tokens"`
	Total      int         `json:"total_tokens"`
	Details    cacheCounts `json:"prompt_tokens_details"`
	CacheHit   int         `json:"prompt_cache_hit_tokens"` // DeepSeek's
	statedCost
}

func (u *usage) read() llm.Usage {
	u.Details.Read = cmp.Or(u.Details.Read, u.CacheHit)
	output := u.Completion
	if u.Prompt > 0 { // xAI and Google count thinking in the total alone
		output = max(output, u.Total-u.Prompt)
	}
	counted := u.Details.usage(u.Prompt, output)
	counted.USD = u.cost()
	return counted
}

// statedCost is a provider's own figure. The fields are in no standard, so they may hold anything.
type statedCost struct {
	Cost  any `json:"cost"`              // OpenRouter's and LiteLLM's, in dollars
	Ticks any `json:"cost_in_usd_ticks"` // xAI's
	// With the user's own key, OpenRouter's Cost is only its fee.
	OwnKey      any `json:"is_byok"`
	CostDetails any `json:"cost_details"`
}

func (s statedCost) cost() llm.Cost {
	const ticksPerUSD = 1e10
	if ticks, ok := s.Ticks.(float64); ok && ticks >= 0 {
		return llm.USD(ticks / ticksPerUSD)
	}
	dollars, ok := s.Cost.(float64)
	if !ok || dollars < 0 {
		return llm.Cost{}
	}
	if ownKey, _ := s.OwnKey.(bool); ownKey {
		details, _ := s.CostDetails.(map[string]any)
		upstream, stated := details["upstream_inference_cost"].(float64)
		if !stated {
			return llm.Cost{}
		}
		dollars += upstream
	}
	return llm.USD(dollars)
}
