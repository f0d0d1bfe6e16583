package providers

import (
	"errors"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func TestLastingErrorsAreMarkedAndNotRetried(t *testing.T) {
	const gemini = `{"error":{"status":"RESOURCE_EXHAUSTED","message":"You exceeded your current quota. `
	for name, test := range map[string]struct {
		refusal  turn
		lasts    bool
		requests int
	}{
		"a bad key":                {fails(401, "who?"), true, 1},
		"Gemini's bad key":         {fails(400, "API key not valid. Please pass a valid API key."), true, 1},
		"a missing model":          {fails(404, "no such model"), true, 1},
		"no credit":                {fails(402, "pay"), true, 1},
		"Anthropic's credit":       {fails(400, "Your credit balance is too low"), true, 1},
		"OpenAI's quota":           {fails(429, "You exceeded your current quota."), true, 1},
		"Groq's day":               {fails(429, "Rate limit reached on tokens per day (TPD)"), true, 1},
		"a reset in an hour":       {limited("Retry-After", "3600"), true, 1},
		"Gemini's day":             {turn{status: 429, body: gemini + `GenerateRequestsPerDayPerProjectPerModel"}}`}, true, 1},
		"Gemini's zero limit":      {turn{status: 429, body: gemini + `limit: 0, model: pro"}}`}, true, 1},
		"Gemini's minute":          {turn{status: 429, body: gemini + `limit: 10, model: flash"}}`}, false, 3},
		"a server error":           {fails(500, "oops"), false, 3},
		"an overload":              {fails(529, "busy"), false, 3},
		"one prompt over a minute": {fails(429, "Request too large for m on tokens per min"), false, 1},
	} {
		f := newFake(t, openaiType, test.refusal)
		equal(t, name, errors.Is(f.try(llm.Request{}).err, llm.ErrNoAccess), test.lasts)
		equal(t, name+": requests", len(f.requests()), test.requests)
	}
	err := newFake(t, openaiType).try(llm.Request{Providers: []string{"anthropic"}}).err
	equal(t, "a missing key", errors.Is(err, llm.ErrNoAccess), true)
}
