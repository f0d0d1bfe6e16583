package temporal

import (
	"fmt"
	"strings"
	"testing"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/llm"
)

func TestABudgetInDollarsOnACluster(t *testing.T) {
	for name, items := range map[string]int{"in one workflow": 12, "in pages": 104} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			graph := r.load(r.write("chain.json", fmt.Sprintf(`{"tasks": [{"id": "each", "handler": "map", "over": "1..%d", "concurrency": 1,
				"on_error": "collect", "run": [{"id": "ask", "handler": "prompt_to_string", "prompt_template": "{{add 1000 .input}}"}]}]}`, items)))
			capped := Submission{Graph: graph, Input: "", InFlight: 1, Budget: chains.Budget{USD: 0.5}}
			if got := r.run(capped); !strings.Contains(got.Error, "model set-price mock/m") || r.requests.Load() != 0 {
				t.Fatalf("with no price: %q after %d requests", got.Error, r.requests.Load())
			}

			// Each reply is two tokens long by estimate, and so costs ten cents.
			r.check(r.home.Config().Update(func(c *config.Config) error { return c.SetPrice("m", llm.Price{Output: 50_000}) }))
			first := r.run(capped)
			if !strings.Contains(first.Error, "usd ran out") || first.Paid.USD != llm.USD(0.5) || r.requests.Load() != 5 {
				t.Fatalf("%q, with %+v paid for %d requests", first.Error, first.Paid, r.requests.Load())
			}

			j, input, past, err := first.secondTry("first", "second")
			r.check(err)
			j.Limits.Limit.USD = 50
			second := r.runFrom(j, input, past)
			if second.Error != "" || second.Paid.USD != llm.USD(float64(items-5)/10) || int(r.requests.Load()) != items {
				t.Errorf("the second try: %q, with %+v paid, and %d requests in all", second.Error, second.Paid, r.requests.Load())
			}
		})
	}
}
