package wire

import (
	"fmt"
	"testing"
	"time"
)

func refusal(status int, reason string) *Error {
	return ParseError(status, fmt.Appendf(nil, `{"error":{"message":%q}}`, reason))
}

func TestAnOverflowGivesTheWindowThatItStates(t *testing.T) {
	for _, c := range []struct {
		status int
		reason string
		window int
	}{
		{400, "Cannot truncate prompt with n_keep (15028) >= n_ctx (7424)", 7424},
		{400, "The number of tokens to keep from the initial prompt is greater than the context length (n_keep: 10247 >= n_ctx: 4096).", 4096},
		{0, "Trying to keep the first 111490 tokens. However, the model is loaded with context length of only 32768 tokens", 32768},
		{500, "Context size has been exceeded.", 0},
		{400, "request (9000 tokens) exceeds the available context size (8192 tokens)", 8192},
		{413, "Request too large for model `m` on tokens per minute (TPM): Limit 8000, Requested 32979", 8000},
		{429, "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 342389.", 30000},
		{400, "Please reduce the length of the messages or completion.", 0},
		{413, "<h1>413 Request Entity Too Large</h1>", 0},
		{400, "This model's maximum context length is 131,072 tokens. However, you requested 140000", 131072},
		{400, "This model's maximum context length is 128k", 0},
		{400, "prompt is too long: 210000 tokens > 200000 maximum", 200000},
		{400, "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).", 1048576},
	} {
		if got := refusal(c.status, c.reason); got.Kind != Overflow || got.Window != c.window {
			t.Errorf("%s: got %+v, want an overflow of %d", c.reason, *got, c.window)
		}
	}
}

func TestARateLimitGivesTheWaitThatItStates(t *testing.T) {
	for reason, want := range map[string]time.Duration{
		"on tokens per min (TPM): Limit 30000, Used 22999. Please try again in 11.054s. Visit": 11054 * time.Millisecond,
		"Please try again in 28ms.":     28 * time.Millisecond,
		"Please try again in 1m2.5s.":   62500 * time.Millisecond,
		"Try again in 35 seconds.":      35 * time.Second,
		"Please retry after 2 minutes.": 2 * time.Minute,
		"Please try again in 3 months.": 0,
		"Please try again in a moment.": 0,
	} {
		if got := refusal(0, "Rate limit reached. "+reason); got.Kind != RateLimited || got.RetryAfter != want || got.Window != 0 {
			t.Errorf("%s: got %+v, want a wait of %v", reason, *got, want)
		}
	}
}
