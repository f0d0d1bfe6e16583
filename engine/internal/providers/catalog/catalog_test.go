package catalog

import (
	"testing"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"
)

const gateway = "llm.example.com"

func TestWindow(t *testing.T) {
	for _, c := range []struct {
		host, model string
		want        int
	}{
		{"api.openai.com", "gpt-4o", 128_000},
		{"api.openai.com", "gpt-4.1-mini", 1_047_576},
		{"api.openai.com", "o3", 200_000},
		{"api.openai.com", "o1", 200_000},
		{"api.openai.com", "gpt-4-turbo", 128_000},
		{"api.openai.com", "gpt-5.2-chat-latest", 128_000},
		{DeepSeekHost, "deepseek-v4-pro", 1_000_000},

		// What is kept for the reply does not count.
		{"api.openai.com", "gpt-5", 272_000},
		{"api.openai.com", "gpt-5.6-sol", 922_000},
		{"api.openai.com", "chat-latest", 272_000},

		// Other spellings, on any host.
		{"acme.openai.azure.com", "GPT-5.4-mini-2026-03-17", 272_000},
		{"", "azure/gpt-5.5", 922_000},
		{gateway, "anthropic/claude-opus-4.7", 1_000_000},
		{gateway, "claude-haiku-4-5", 200_000},
		{gateway, "claude-opus-4-5@20251101", 200_000},
		{gateway, "us.anthropic.claude-sonnet-4-5-20250929-v1:0", 200_000},
		{gateway, "global.anthropic.claude-opus-5-v1", 1_000_000},
		{gateway, "models/gemini-2.5-flash", 1_048_576},

		// Models that the catalogue lacks go by their kin.
		{"api.openai.com", "gpt-6.2-sol", 922_000},
		{"api.openai.com", "gpt-6-astra", 922_000},
		{"api.openai.com", "gpt-6-mini", 272_000},
		{"api.openai.com", "gpt-5.3-chat-latest", 128_000},
		{"api.openai.com", "gpt-5-chat-latest", 128_000},
		{"api.openai.com", "o4-mini-deep-research", 200_000},
		{gateway, "claude-sonnet-5-5", 1_000_000},
		{gateway, "claude-haiku-5-5", 200_000},
		{gateway, "claude-3-7-sonnet-latest", 200_000},
		{DeepSeekHost, "deepseek-chat", 1_000_000},

		// Open weights have the window that each host gives them.
		{"api.intelligence.io.solutions", "deepseek-ai/DeepSeek-V4-Flash", 32_768},
		{"api.cerebras.ai", "gpt-oss-120b", 131_072},
		{gateway, "deepseek-v4-flash", 0},
		{gateway, "openai/gpt-oss-120b", 0},
		{gateway, "gpt-neo", 0},
		{gateway, "", 0},
	} {
		if got := Window(c.host, c.model); got != c.want {
			t.Errorf("%q at %q has a window of %d, want %d", c.model, c.host, got, c.want)
		}
	}
}

func TestALocalModelDoesNotLoadTheCatalogue(t *testing.T) {
	defer func(load func() []catwalk.Provider) { providers = load }(providers)
	providers = func() []catwalk.Provider {
		t.Error("the catalogue was loaded")
		return nil
	}
	for _, model := range []string{"qwen3:8b", "gpt-oss:20b", "deepseek-v4-flash", "olmo-3", "7"} {
		if got := Window("", model); got != 0 {
			t.Errorf("%s has a window of %d", model, got)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		embedded.GetAll()
	}
}
