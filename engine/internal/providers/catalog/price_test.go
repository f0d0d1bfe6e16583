package catalog

import (
	"testing"

	"github.com/catena/catena/engine/llm"
)

func TestListPrices(t *testing.T) {
	// 10,000 tokens are fresh, 80,000 read from the cache, 10,000 written to it, and 1,000 put out.
	cached := llm.Usage{Input: 100_000, CacheRead: 80_000, CacheWrite: 10_000, Output: 1000}
	long := llm.Usage{Input: 300_000, Output: 1000}
	for _, c := range []struct {
		host, model string
		usage       llm.Usage
		want        llm.Cost
	}{
		{"api.anthropic.com", "claude-sonnet-4-5", cached, llm.USD(0.03 + 0.024 + 0.0375 + 0.015)},
		{"", "anthropic/claude-sonnet-4.5", cached, llm.USD(0.1065)},
		{"api.anthropic.com", "claude-sonnet-4-5", long, llm.USD(1.8 + 0.0225)},
		{"api.anthropic.com", "claude-opus-4-7", long, llm.USD(1.5 + 0.025)},
		// The price of reading is in the one field, in the other, and beside that of writing.
		{"api.openai.com", "gpt-5.4", cached, llm.USD(0.05 + 0.02 + 0.015)},
		{"api.openai.com", "gpt-4.1", cached, llm.USD(0.04 + 0.04 + 0.008)},
		{"api.openai.com", "gpt-5.6-luna", cached, llm.USD(0.01 + 0.008 + 0.0125 + 0.006)},
		{"api.openai.com", "gpt-5.4", long, llm.USD(1.5 + 0.0225)},
		{"api.openai.com", "gpt-4.1", long, llm.USD(0.6 + 0.008)},
		{"generativelanguage.googleapis.com", "gemini-3.5-flash", cached, llm.USD(0.03 + 0.012 + 0.009)},
		{"generativelanguage.googleapis.com", "gemini-2.5-pro", long, llm.USD(0.75 + 0.015)},
		{DeepSeekHost, "deepseek-v4-flash", cached, llm.USD(0.0028 + 0.000224 + 0.00028)},
		{"api.groq.com", "qwen/qwen3-32b", cached, llm.USD(0.029 + 0.00059)},

		{"api.x.ai", "grok-4.5", long, llm.Cost{}},
		{"api.anthropic.com", "claude-sonnet-9", cached, llm.Cost{}},
		{"api.githubcopilot.com", "claude-haiku-4.5", cached, llm.Cost{}},
		{"gateway.example", "deepseek-v4-flash", cached, llm.Cost{}},
		{"", "qwen3-32b", cached, llm.Cost{}},
	} {
		var got llm.Cost
		if tariff, found := TariffOf(c.host, c.model); found {
			got = tariff.Of(c.usage)
		}
		if got != c.want {
			t.Errorf("%s at %q, %+v: %#v, want %#v", c.model, c.host, c.usage, got, c.want)
		}
	}
}
