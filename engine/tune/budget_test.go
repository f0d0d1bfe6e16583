package tune

import (
	"context"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/eval"
	"github.com/catena/catena/engine/trace"
)

// slowOnce has its replies in the cache, each of which took ten seconds.
type slowOnce struct{ *dice }

func (s slowOnce) Run(ctx context.Context, v eval.Variant, rows []eval.Row) (eval.Result, error) {
	result, err := s.dice.Run(ctx, v, rows)
	for i := range result.Cases {
		c := &result.Cases[i]
		c.Replies, c.Cached, c.Took = 1, 1, 10*time.Second
	}
	return result, err
}

func TestTheTimeOfCachedRepliesIsNotSpentAgain(t *testing.T) {
	graph := compile(t, `{"tasks": [{"id": "a", "handler": "prompt_to_string"}]}`)
	job := Job{Variants: []eval.Variant{{Graph: graph}}, Rows: numberedRows(150), Output: filepath.Join(t.TempDir(), "tuned.json")}
	model := slowOnce{&dice{t, rand.New(rand.NewPCG(1, 1)), 0.5, 0.5, map[string]*trace.Trace{}}}
	job.Budget = chains.Budget{Time: 4 * time.Minute}
	if outcome, err := Tune(t.Context(), model, model, job); err != nil || len(outcome.Tried) < 2 {
		t.Errorf("with four minutes it tried %v: %v", outcome.Tried, err)
	}
	// The held-out rows may not be cached, so there must be time for them.
	job.Budget.Time = 30 * time.Second
	if _, err := Tune(t.Context(), model, model, job); !errors.Is(err, eval.ErrBudget) {
		t.Errorf("with half a minute: %v", err)
	}
}
