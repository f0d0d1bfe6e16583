package tune

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/eval"
)

// tolerance is the loss that a cheaper model may have at worst, at the low end of the interval.
const tolerance = 0.05

// holds reports whether a score is as good: it is no lower, or surely not by much.
func holds(c eval.Comparison) bool { return c.Difference >= 0 || c.Low >= -tolerance }

// tuneModels first finds the score to hold, which another model may raise, and then the cheapest model for each task that holds it.
func (t *tuner) tuneModels(ctx context.Context) error {
	if len(t.job.Variants) == 1 {
		return nil
	}
	all := t.graph.ModelTasks()
	drafts := map[string]*draft{t.job.Variants[0].Model: t.best}
	var others []*draft
	for _, v := range t.job.Variants[1:] {
		drafts[v.Model] = t.withModel(all, v.Model)
		others = append(others, drafts[v.Model])
		if err := t.advance(ctx, drafts[v.Model], 1); unlessReserved(err) != nil {
			return err
		}
	}
	t.byCost = t.rankModels(drafts)
	if !t.isPerfect() {
		if err := t.race(ctx, others); err != nil {
			return err
		}
	}
	groups := [][]*chains.Task{all}
	if len(all) > 1 && len(all) == len(t.tasks) { // a named body's model cannot be written into this chain
		groups = slices.AppendSeq(groups, slices.Chunk(all, 1))
	}
	// Each step down is held to the same draft, so that small losses do not add up.
	standard := t.best
	for _, tasks := range groups {
		if err := t.cheapen(ctx, tasks, standard); err != nil {
			return unlessReserved(err)
		}
	}
	return nil
}

func (t *tuner) withModel(tasks []*chains.Task, model string) *draft {
	return t.best.with(idsOf(tasks)+": the model "+model, tasks, func(_ *chains.Task, s *setting) { s.model = model })
}

// rankModels orders the models that replied, by their first batch.
func (t *tuner) rankModels(drafts map[string]*draft) (models []string) {
	for _, v := range t.job.Variants {
		if _, replied := t.fullNames[v.Model]; replied && len(drafts[v.Model].batches) > 0 {
			models = append(models, v.Model)
		}
	}
	if slices.ContainsFunc(models, func(model string) bool { return !drafts[model].batches[0].Summary().USD.Known }) {
		t.notef("A model's price is not known, so the models count as cheapest first in the order given. `catena model set-price` sets one.")
		return models
	}
	slices.SortStableFunc(models, func(a, b string) int { return compareCost(drafts[a].batches[0], drafts[b].batches[0]) })
	return models
}

// compareCost goes by the price. Where that is the same, as on one's own machine, it goes by the time if that is far apart.
func compareCost(a, b eval.Result) int {
	if byPrice := cmp.Compare(a.Summary().USD.Nano, b.Summary().USD.Nano); byPrice != 0 {
		return byPrice
	}
	first, second := usualTime(a), usualTime(b)
	if (first - second).Abs() < max(min(first, second)/2, 250*time.Millisecond) {
		return 0
	}
	return cmp.Compare(first, second)
}

// usualTime is the median, since the first case may have waited for the model to load.
func usualTime(result eval.Result) time.Duration {
	cases := slices.SortedFunc(slices.Values(result.Cases), func(a, b eval.Case) int { return cmp.Compare(a.Took, b.Took) })
	return cases[len(cases)/2].Took
}

// cheapen moves some tasks to the cheapest model that holds the score, with examples if it takes those.
func (t *tuner) cheapen(ctx context.Context, tasks []*chains.Task, standard *draft) error {
	for _, model := range t.byCost[:max(slices.Index(t.byCost, t.best.settings[tasks[0]].model), 0)] {
		candidate := t.withModel(tasks, model)
		if kept, err := t.keepIfHolds(ctx, candidate, standard); kept || err != nil {
			return err
		}
		for _, task := range tasks {
			if !slices.Contains(t.tasks, task) {
				continue
			}
			if _, err := t.choicesFor(ctx, task); err != nil {
				return err
			}
		}
		if bare := t.lackingExamples(tasks); len(bare) > 0 {
			candidate = candidate.with(candidate.label+", with examples", bare, t.giveLikeliest)
			if kept, err := t.keepIfHolds(ctx, candidate, standard); kept || err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *tuner) keepIfHolds(ctx context.Context, candidate, standard *draft) (kept bool, _ error) {
	var against eval.Comparison
	for batches := 1; batches <= len(t.rows.search) && !against.IsLoss(); batches++ {
		for _, d := range []*draft{standard, candidate} {
			if err := t.advance(ctx, d, batches); err != nil {
				return false, err
			}
		}
		against = eval.Compare(standard.scores(batches), candidate.scores(batches), 1)
	}
	kept = !against.IsLoss() && holds(against)
	t.record(candidate, kept)
	if kept {
		t.best = candidate
	}
	return kept, nil
}

// isCheaper reports whether the best draft has moved a task to a cheaper model than the original's, and none to a dearer.
func (t *tuner) isCheaper() (cheaper bool) {
	first := slices.Index(t.byCost, t.job.Variants[0].Model)
	for _, s := range t.best.settings {
		rank := slices.Index(t.byCost, s.model)
		if rank > first {
			return false
		}
		cheaper = cheaper || rank < first
	}
	return cheaper
}
