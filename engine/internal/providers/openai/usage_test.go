package openai

import (
	"encoding/json"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func TestUsageAsEachServerStatesIt(t *testing.T) {
	for fields, want := range map[string]llm.Usage{
		`"total_tokens": 110, "prompt_tokens_details": {"cached_tokens": 80}`:           {Input: 100, Output: 10, CacheRead: 80},
		`"total_tokens": 150, "cost_in_usd_ticks": 25000000`:                            {Input: 100, Output: 50, USD: llm.USD(0.0025)},
		`"cost": 0.25, "cost_details": {"upstream_inference_cost": 0.25}`:               {Input: 100, Output: 10, USD: llm.USD(0.25)},
		`"cost": 0.05, "is_byok": true, "cost_details": {"upstream_inference_cost": 1}`: {Input: 100, Output: 10, USD: llm.USD(1.05)},
		`"cost": 0`:                   {Input: 100, Output: 10, USD: llm.USD(0)},
		`"cost": {"in_credits": 0.5}`: {Input: 100, Output: 10},
	} {
		var stated usage
		if err := json.Unmarshal([]byte(`{"prompt_tokens": 100, "completion_tokens": 10, `+fields+`}`), &stated); err != nil {
			t.Fatal(err)
		}
		if got := stated.read(); got != want {
			t.Errorf("%s: %#v, want %#v", fields, got, want)
		}
	}
}
