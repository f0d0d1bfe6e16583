package tune

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/eval"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/trace"
)

// dice stand for a model that is right by chance, so that hundreds of jobs take seconds. The tests of the command run real cases.
type dice struct {
	t                  *testing.T
	random             *rand.Rand
	bare, withExamples float64
	runs               map[string]*trace.Trace
}

func (d *dice) Run(_ context.Context, v eval.Variant, rows []eval.Row) (eval.Result, error) {
	result, chance, task := eval.Result{Variant: v}, d.bare, v.Graph.Tasks[0]
	if task.Examples != nil {
		chance = d.withExamples
	}
	for _, row := range rows {
		if task.Examples != nil && slices.ContainsFunc(task.Examples.Listed, func(e chains.Example) bool { return e.Input == row.Input }) {
			d.t.Fatalf("row %d is shown its own answer", row.Number)
		}
		c := eval.Case{Row: row, Repeat: 1, Run: fmt.Sprint(len(d.runs)), Output: "wrong"}
		if d.random.Float64() < chance {
			c.Output, c.Score = row.Expected, 1
		}
		d.runs[c.Run] = &trace.Trace{Steps: []*trace.Step{{At: "a", Task: "a", Outcome: engine.Done, Input: row.Input, Output: c.Output}}}
		result.Cases = append(result.Cases, c)
	}
	return result, nil
}

func (d *dice) Ask(context.Context, eval.Variant, any) (any, error) {
	return fmt.Sprint("Instruction ", d.random.Int()), nil
}

func (d *dice) Paid() llm.Usage                       { return llm.Usage{} }
func (d *dice) Trace(id string) (*trace.Trace, error) { return d.runs[id], nil }

// tally counts the seeds in which the search took a change, and those in which a gain was claimed.
func tally(t *testing.T, seeds int, bare, withExamples float64) (changed, claimed int) {
	graph := compile(t, `{"tasks": [{"id": "a", "handler": "prompt_to_string"}]}`)
	job := Job{Variants: []eval.Variant{{Graph: graph}}, Rows: numberedRows(150), Teacher: "teacher", Output: filepath.Join(t.TempDir(), "tuned.json")}
	for job.Seed = 0; job.Seed < uint64(seeds); job.Seed++ {
		model := &dice{t, rand.New(rand.NewPCG(job.Seed, 1)), bare, withExamples, map[string]*trace.Trace{}}
		outcome, err := Tune(t.Context(), model, model, job)
		if err != nil {
			t.Fatal(err)
		}
		if len(outcome.Changes) > 0 {
			changed++
		}
		if outcome.Verdict != Unchanged {
			claimed++
		}
		if (outcome.Verdict == Unchanged) != (len(outcome.Files) == 0) {
			t.Errorf("seed %d: %s, with %d files", job.Seed, outcome.Verdict, len(outcome.Files))
		}
	}
	t.Logf("of %d seeds, %d took a change and %d claimed a gain", seeds, changed, claimed)
	return changed, claimed
}

func TestNoGainIsClaimedOnNoise(t *testing.T) {
	// The search is often fooled. The final test may be once in 40 times.
	if changed, claimed := tally(t, 80, 0.5, 0.5); changed < 20 || claimed > 2 {
		t.Errorf("%d changed, %d claimed", changed, claimed)
	}
}

func TestARealGainIsFound(t *testing.T) {
	if _, claimed := tally(t, 20, 0.35, 0.75); claimed < 18 {
		t.Errorf("%d claimed", claimed)
	}
}
