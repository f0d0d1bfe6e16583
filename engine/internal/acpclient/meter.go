package acpclient

import (
	"cmp"
	"encoding/json"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine/llm"
)

// A meter adds up what an agent says that it has used. Of a turn it takes the best
// account that there is: that of each request, else that of the whole turn, else an estimate.
type meter struct {
	past llm.Usage
	cost llm.Cost // of the whole session
	// These are of the turn under way.
	requests      llm.Usage
	window, bytes int
}

func tokensOf(usage sdk.Usage) llm.Usage {
	count := func(n *int64) int { return int(max(*cmp.Or(n, new(int64)), 0)) }
	u := llm.Usage{
		Input: count(&usage.InputTokens), Output: count(&usage.OutputTokens),
		CacheRead: count(usage.CachedReadTokens), CacheWrite: count(usage.CachedWriteTokens),
	}
	// Agents differ in whether thoughts and cached tokens are among these two, and the total tells.
	rest := max(count(&usage.TotalTokens)-u.Tokens(), 0)
	cached := min(rest, u.CacheRead+u.CacheWrite)
	u.Input, u.Output = u.Input+cached, u.Output+rest-cached
	return u
}

// noteRequest reads the usage that qwen-code and its kin put beside a piece of text.
func (m *meter) noteRequest(meta sdk.Meta) {
	var usage sdk.Usage
	if data, err := json.Marshal(meta["usage"]); err == nil && json.Unmarshal(data, &usage) == nil {
		m.requests = m.requests.Plus(tokensOf(usage))
	}
}

func (m *meter) noteSession(update *sdk.SessionUsageUpdate) {
	m.window = int(max(update.Used, 0))
	if cost := update.Cost; cost != nil && cost.Currency == "USD" && cost.Amount >= 0 {
		m.cost = llm.USD(cost.Amount)
	}
}

func (m *meter) endTurn(reported *sdk.Usage, promptTokens int) {
	turn := m.requests
	if reported != nil && tokensOf(*reported).Tokens() > turn.Tokens() {
		turn = tokensOf(*reported)
	}
	if turn.Tokens() == 0 {
		turn = llm.Usage{Input: max(m.window, promptTokens), Output: m.bytes / llm.BytesPerToken}
	}
	*m = meter{past: m.past.Plus(turn), cost: m.cost}
}

func (m *meter) total() llm.Usage {
	usage := m.past
	usage.USD = m.cost
	return usage
}
