// Package eval measures how often chains give the right answer. A [Runner] runs a [Variant] on
// rows of data, each case as a journalled run, and scores it; a [Report] compares the results.
//
// What is wrong with a case scores 0. What is wrong with the eval, such as a bad key, a spent
// budget or a broken expression, is an error, and gives no scores. The package never prints.
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/session"
)

// ErrBudget marks an eval that has spent its budget.
var ErrBudget = errors.New("the eval's budget is spent")

// A Spec says how cases are run and scored.
type Spec struct {
	// Given and Expect are expressions of row. Given is row.input by default.
	Given, Expect string
	// Score is an expression of output, expected and row, and Judge a chain. Either replaces the comparison with
	// Expect. JudgeModel is the judge's, whichever the variant's is. Of several scores, the lowest counts.
	Score, Judge, JudgeModel string
	// Verify is a shell line that scores the case's folder by its exit status, within VerifyTimeout.
	Verify        string
	VerifyTimeout time.Duration
	// Repeat is how often each row is run. Parallel is how many cases run at once, and 0 leaves that to the models.
	Repeat, Parallel int
	// Fresh reads nothing that earlier evals have kept.
	Fresh bool
	// Confined refuses a case with no folder of its own every call that may change something, whatever Options allow.
	Confined bool
	// Options are those of each case: Dir, Policy, Auto, Vars, Provider, Context and Timeout. Of their
	// Budget, the dollars, tokens and time are for all that the runner does, and the rest for each case.
	Options session.Options
	// Done, if set, is given each case as it ends, one at a time.
	Done func(Variant, Case)
}

// A Variant is a chain with a model. To try another text of a chain, copy its variant and set the
// Graph to what [session.Home.CompileChain] gives.
type Variant struct {
	// Name is what a report calls the chain.
	Name  string
	Graph *chains.Graph
	// Model replaces the model of every task, unless it is empty.
	Model string
	Vars  map[string]string
}

// A Runner runs cases within one budget. It is safe for concurrent use.
type Runner struct {
	home   *session.Home
	spec   Spec
	scorer scorer
	judge  *Variant
	cache  *journal.EvalCache
	purse  *engine.Purse
	// deadline is zero if the budget has no time.
	deadline time.Time

	mu sync.Mutex
	// finished holds the keys of the cases that an eval which is run again would take over.
	finished map[string]bool
}

// New checks a spec, and opens the cache. The caller closes the runner.
func New(home *session.Home, spec Spec) (_ *Runner, err error) {
	spec.Repeat, spec.Options.Purpose = max(spec.Repeat, 1), config.ForRun
	budget := spec.Options.Budget
	r := &Runner{home: home, spec: spec, finished: map[string]bool{}, purse: &engine.Purse{USD: budget.USD, Tokens: budget.Tokens}}
	r.spec.Options.Budget = chains.Budget{Steps: budget.Steps, ToolCalls: budget.ToolCalls}
	if budget.Time > 0 {
		r.deadline = time.Now().Add(budget.Time)
	}
	if r.scorer, err = newScorer(spec); err != nil {
		return nil, err
	}
	if spec.Judge != "" {
		graph, _, err := home.LoadChain(spec.Judge, config.ForRun, spec.Options.Dir)
		if err != nil {
			return nil, err
		}
		r.judge = &Variant{Name: spec.Judge, Graph: graph, Model: spec.JudgeModel, Vars: maps.Clone(spec.Options.Vars)}
		maps.DeleteFunc(r.judge.Vars, func(name, _ string) bool { return !declares(graph, name) })
	}
	if err := home.CheckPolicy(spec.Options); err != nil {
		return nil, err
	}
	if r.cache, err = journal.OpenEvalCache(home.Config().Dir); err != nil {
		return nil, err
	}
	return r, nil
}

// Close closes the cache. Unless [Runner.Finish] was called, the finished cases are kept for the next try.
func (r *Runner) Close() error { return r.cache.Close() }

// Finish says that the whole job is done. The next one then runs its cases anew, with only the replies cached,
// since the files and programs that a case depends on may have changed by then.
func (r *Runner) Finish() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	keys := slices.Collect(maps.Keys(r.finished))
	clear(r.finished)
	return r.cache.Delete(keys)
}

// Paid is what the runner has really spent, with its judge and without what was cached.
func (r *Runner) Paid() llm.Usage { return r.purse.Spent() }

// Variants loads chains by their names or paths, and pairs each with each model. A variable goes to the chains that declare it.
func (r *Runner) Variants(names, models []string) (variants []Variant, _ error) {
	graphs := make([]*chains.Graph, len(names))
	for i, name := range names {
		var err error
		if graphs[i], _, err = r.home.LoadChain(name, config.ForRun, r.spec.Options.Dir); err != nil {
			return nil, err
		}
	}
	if len(models) == 0 {
		models = []string{""}
	}
	for i, graph := range graphs {
		vars := maps.Clone(r.spec.Options.Vars)
		maps.DeleteFunc(vars, func(name, _ string) bool {
			isJudges := r.judge != nil && declares(r.judge.Graph, name)
			return !declares(graph, name) && (isJudges || slices.ContainsFunc(graphs, func(g *chains.Graph) bool { return declares(g, name) }))
		})
		for _, model := range models {
			variants = append(variants, Variant{Name: names[i], Graph: graph, Model: model, Vars: vars})
		}
	}
	return variants, nil
}

func declares(graph *chains.Graph, variable string) bool {
	_, declared := graph.Var(variable)
	return declared
}

// Prepare gives the rows with their inputs and expected outputs, or says what is wrong before anything is paid for.
func (r *Runner) Prepare(rows []Row) ([]Row, error) { return r.scorer.prepare(rows) }

// Evaluate runs each variant on prepared rows. Variants take turns, so that a local server loads each model once.
func (r *Runner) Evaluate(ctx context.Context, variants []Variant, rows []Row) (Report, error) {
	results := make([]Result, len(variants))
	for i, variant := range variants {
		var err error
		if results[i], err = r.Run(ctx, variant, rows); err != nil {
			return Report{}, err
		}
	}
	if err := CheckOutputs(results...); err != nil {
		return Report{}, errors.Join(err, r.Finish()) // no case is left to go on with
	}
	return ReportOf(results...), nil
}

// Run runs a variant on prepared rows, each as often as the spec says.
func (r *Runner) Run(ctx context.Context, v Variant, rows []Row) (Result, error) {
	ctx, cancel := r.inTime(ctx)
	defer cancel()
	plan, err := r.plan(ctx, v)
	if err != nil {
		return Result{}, err
	}
	cases := make([]Case, len(rows)*r.spec.Repeat)
	// An error starts no further case, and lets those under way end: their requests are paid for.
	group, stopped := errgroup.WithContext(ctx)
	parallel := cmp.Or(r.spec.Parallel, plan.parallel)
	group.SetLimit(parallel)
	for i := range cases {
		group.Go(func() (err error) {
			if stopped.Err() != nil {
				return context.Cause(stopped)
			}
			row := rows[i/r.spec.Repeat]
			if cases[i], err = r.resumeOrRun(ctx, plan, row, i%r.spec.Repeat+1); err != nil {
				return fmt.Errorf("%s, row %d: %w", v.Name, row.Number, err)
			}
			r.tell(v, cases[i])
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return Result{}, cmp.Or(context.Cause(ctx), err)
	}
	result := Result{Variant: v, Cases: cases, Parallel: parallel}
	if r.scorer.score != nil {
		result.scoredPaths = r.scorer.score.Paths("output")
	}
	return result, nil
}

// Ask runs a chain once that is no case, such as a teacher's, from the same budget and cache. The error is the run's too.
func (r *Runner) Ask(ctx context.Context, v Variant, input any) (output any, _ error) {
	ctx, cancel := r.inTime(ctx)
	defer cancel()
	return r.ask(ctx, v, input, 1)
}

func (r *Runner) inTime(ctx context.Context) (context.Context, context.CancelFunc) {
	if r.deadline.IsZero() {
		return context.WithCancel(ctx)
	}
	return context.WithDeadlineCause(ctx, r.deadline, fmt.Errorf("%w: its time is up", ErrBudget))
}

func (r *Runner) tell(v Variant, c Case) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.spec.Done != nil {
		r.spec.Done(v, c)
	}
}
