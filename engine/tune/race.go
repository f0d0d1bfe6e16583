package tune

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/catena/catena/engine/eval"
)

// errReserved says that the rest of the budget is kept for the final test.
var errReserved = errors.New("the rest of the budget is kept for the final test")

// race runs candidates against the best draft by successive halving, and takes the winner if it is clearly ahead.
// They come with the likeliest first, which also settles ties.
func (t *tuner) race(ctx context.Context, candidates []*draft) error {
	tried, done := slices.Clone(candidates), 0
	for done < len(t.rows.search) && len(candidates) > 0 {
		ran, err := t.heat(ctx, candidates, done)
		if err != nil {
			return err
		}
		if len(ran) == 0 || done > 0 && ran[0] != candidates[0] {
			break // the budget is at its end, and the leader is judged on what it has run
		}
		done++
		candidates = t.survivors(ran, done)
	}
	winner := t.best
	if done > 0 && len(candidates) > 0 && isAhead(t.best.scores(done), candidates[0].scores(done)) {
		winner = candidates[0]
	}
	for _, d := range tried {
		t.record(d, d == winner)
	}
	t.best = winner
	return nil
}

// heat runs the best draft and the candidates on a batch, and gives the candidates that the budget allowed.
func (t *tuner) heat(ctx context.Context, candidates []*draft, batch int) (ran []*draft, _ error) {
	if err := t.advance(ctx, t.best, batch+1); err != nil {
		return nil, unlessReserved(err)
	}
	for _, d := range candidates {
		err := t.advance(ctx, d, batch+1)
		if unlessReserved(err) != nil {
			return nil, err
		}
		if err == nil {
			ran = append(ran, d)
		}
	}
	return ran, nil
}

func unlessReserved(err error) error {
	if errors.Is(err, errReserved) {
		return nil
	}
	return err
}

// survivors are the better half, with the leader first. One batch is weak
// evidence, so two stay until the last, and a draft may trail after the first.
func (t *tuner) survivors(ran []*draft, batches int) []*draft {
	against := func(d *draft) eval.Comparison { return eval.Compare(t.best.scores(batches), d.scores(batches), 1) }
	ran = slices.DeleteFunc(ran, func(d *draft) bool { return against(d).IsLoss() || batches > 1 && against(d).Difference < 0 })
	slices.SortStableFunc(ran, func(a, b *draft) int { return cmp.Compare(against(b).Difference, against(a).Difference) })
	keep := max((len(ran)+1)/2, 2)
	if batches >= len(t.rows.search)-1 {
		keep = 1
	}
	return ran[:min(keep, len(ran))]
}

// isAhead asks for a lead of more than one standard error. That keeps most idle changes out of the chain; the final test is the proof.
func isAhead(first, other []float64) bool {
	var lead, squares float64
	for i := range first {
		difference := other[i] - first[i]
		lead += difference
		squares += difference * difference
	}
	const rounding = 1e-9
	return lead > math.Sqrt(squares)+rounding
}

// advance runs a draft on the batches that it lacks of the first few.
func (t *tuner) advance(ctx context.Context, d *draft, batches int) error {
	for len(d.batches) < batches {
		result, err := t.try(ctx, d, t.rows.search[len(d.batches)])
		if err != nil {
			return err
		}
		d.batches = append(d.batches, result)
	}
	return nil
}

// try runs a draft on rows of the search, if the budget allows.
func (t *tuner) try(ctx context.Context, d *draft, rows []eval.Row) (eval.Result, error) {
	v, err := t.variant(d, rows)
	if err != nil {
		return eval.Result{}, err
	}
	if t.hasBudget() && !d.isMeasured && t.affords(t.best, 1) {
		if err := t.probe(ctx, d, v, rows); err != nil {
			return eval.Result{}, err
		}
	}
	// Cached rows cost nothing, and only running one tells whether it is. So they are taken one by one, up to the first that is paid for.
	toRun := rows
	for len(toRun) > 0 && d.wasCached && !t.affords(d, len(toRun)) && t.affords(d, 1) {
		if _, err := t.run(ctx, d, v, toRun[:1]); err != nil {
			return eval.Result{}, err
		}
		toRun = toRun[1:]
	}
	if t.hasBudget() && (!d.isMeasured || !t.affords(d, len(toRun))) {
		t.outcome.CutShort = true
		return eval.Result{}, errReserved
	}
	return t.run(ctx, d, v, rows)
}

// probe learns from one row, which is then in the cache, what the others will
// cost. The time is taken from a second, since the first may wait for the model to load.
func (t *tuner) probe(ctx context.Context, d *draft, v eval.Variant, rows []eval.Row) error {
	_, err := t.run(ctx, d, v, rows[:1])
	if err == nil && t.job.Budget.Time > 0 && len(rows) > 1 {
		_, err = t.run(ctx, d, v, rows[1:2])
	}
	return err
}

func (t *tuner) run(ctx context.Context, d *draft, v eval.Variant, rows []eval.Row) (eval.Result, error) {
	paid, started := t.runner.Paid(), time.Now()
	result, err := t.runner.Run(ctx, v, rows)
	if err != nil {
		return result, err
	}
	t.measure(d, result, paid, time.Since(started))
	for _, c := range result.Cases {
		if _, known := t.fullNames[v.Model]; !known && v.Model != "" && len(c.Models) > 0 {
			t.fullNames[v.Model] = c.Models[0]
		}
		if len(c.Refused) > 0 && t.outcome.Refused == "" {
			t.outcome.Refused = c.Refused[0]
		}
	}
	return result, nil
}

func (t *tuner) record(d *draft, kept bool) {
	scores := d.scores(len(d.batches))
	if len(scores) == 0 {
		return
	}
	trial := Trial{Change: d.label, Rows: len(scores), Score: eval.EstimateOf(scores).Mean, Kept: kept}
	t.outcome.Tried = append(t.outcome.Tried, trial)
	if t.job.Tried != nil {
		t.job.Tried(trial)
	}
}

// isPerfect reports that the search's rows can show no further gain.
func (t *tuner) isPerfect() bool {
	return len(t.best.batches) == len(t.rows.search) && slices.Min(t.best.scores(len(t.rows.search))) == 1
}
