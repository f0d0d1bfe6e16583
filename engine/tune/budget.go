package tune

import (
	"time"

	"github.com/catena/catena/engine/eval"
	"github.com/catena/catena/engine/llm"
)

// Costs are counted as shares of the budget, by whichever of its limits they use most of. With no budget all is free.

const (
	// margin allows for rows that cost more than those seen so far.
	margin = 1.25
	// mostReserved leaves the search something when the final test could take it all. That test then has fewer rows.
	mostReserved = 0.6
)

func (t *tuner) shareOf(tokens int, usd float64, took time.Duration) (share float64) {
	budget := t.job.Budget
	if budget.Tokens > 0 {
		share = float64(tokens) / float64(budget.Tokens)
	}
	if budget.USD > 0 {
		share = max(share, usd/budget.USD)
	}
	if budget.Time > 0 {
		share = max(share, float64(took)/float64(budget.Time))
	}
	return share
}

func (t *tuner) hasBudget() bool { return t.shareOf(1, 1, time.Second) > 0 }

// left is the share that is not spent.
func (t *tuner) left() float64 {
	paid := t.runner.Paid()
	return 1 - t.shareOf(paid.Tokens(), paid.Cost().Dollars(), time.Since(t.started))
}

// measure notes what a row costs a draft: what was paid, which includes the scoring, or
// what the cases take without the cache, since the held-out rows may not be in it.
func (t *tuner) measure(d *draft, result eval.Result, paidBefore llm.Usage, took time.Duration) {
	var uncached llm.Usage
	together := max(min(result.Parallel, len(result.Cases)), 1)
	d.wasCached = true
	for _, c := range result.Cases {
		uncached = uncached.Plus(c.Usage)
		d.wasCached = d.wasCached && c.Cached > 0 && c.Cached == c.Replies
		if c.Resumed || c.Cached > 0 {
			took += c.Took / time.Duration(together)
		}
	}
	paid := t.runner.Paid()
	tokens := max(uncached.Tokens(), paid.Tokens()-paidBefore.Tokens())
	usd := max(uncached.Cost().Dollars(), paid.Cost().Dollars()-paidBefore.Cost().Dollars())
	d.share, d.isMeasured = t.shareOf(tokens, usd, took)/float64(len(result.Scores())), true
}

// affords reports whether a draft can run on some rows and leave enough for the final test, should it win.
func (t *tuner) affords(d *draft, rows int) bool {
	final := margin * float64(len(t.rows.heldOut)) * (t.original.share + max(t.best.share, d.share))
	return margin*float64(rows)*d.share+min(final, mostReserved) <= t.left()
}

// finalRows are as many of the held-out rows as the budget still allows. No score has a say in it.
func (t *tuner) finalRows() []eval.Row {
	rows, each := t.rows.heldOut, t.original.share
	if t.best != t.original {
		each += t.best.share
	}
	if fit := t.left() / (margin * each); each > 0 && fit < float64(len(rows)) {
		return rows[:max(int(fit), 0)]
	}
	return rows
}
