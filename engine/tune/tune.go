// Package tune searches for a better version of a chain: examples, instructions and models for its tasks.
//
// The search may fool itself as it likes, since it proves nothing. Some rows are set aside before it
// starts, and no example, teacher or choice sees them. When it has settled on one draft, that and
// the original are run on those rows, once, and only that comparison can claim a gain. The chain
// that is written is the one that was so tested. The package never prints.
package tune

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/eval"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/trace"
)

// These refuse a job before anything has run.
var (
	ErrFewRows = errors.New("too few rows")
	ErrNoTasks = errors.New("nothing to tune")
	ErrOutput  = errors.New("the tuned chain cannot go there")
)

// A Runner runs and scores cases, as an [eval.Runner] does. Its spec should be Confined.
type Runner interface {
	Run(context.Context, eval.Variant, []eval.Row) (eval.Result, error)
	Ask(ctx context.Context, v eval.Variant, input any) (any, error)
	Paid() llm.Usage
}

// Traces opens the runner's runs, as its home does.
type Traces interface {
	Trace(runID string) (*trace.Trace, error)
}

// A Job is one chain to tune.
type Job struct {
	// Variants are the chain with each model that it may use. The first is the original.
	Variants []eval.Variant
	// Rows are prepared.
	Rows []eval.Row
	// Teacher is the model that rewrites instructions, if any.
	Teacher string
	// Seed settles which rows are held out.
	Seed uint64
	// Budget is the runner's.
	Budget chains.Budget
	// Output is the tuned chain's path. Inputs are files besides the chain's own that it must not replace.
	Output string
	Inputs []string
	// Tried, if set, is told of each change as it is settled, and Testing of the final test's start.
	Tried   func(Trial)
	Testing func(rows int)
}

// A Verdict is what the held-out rows have shown.
type Verdict string

// The verdicts.
const (
	Better    Verdict = "better"    // by more than noise
	Cheaper   Verdict = "cheaper"   // as good, with a cheaper model
	Unchanged Verdict = "unchanged" // nothing has beaten the original
)

// A Trial is a change that the search tried. Its score is from the search's rows, and flatters a winner.
type Trial struct {
	Change string  `json:"change"`
	Rows   int     `json:"rows"`
	Score  float64 `json:"score"`
	Kept   bool    `json:"kept"`
}

// An Outcome is the result of a job.
type Outcome struct {
	Verdict Verdict `json:"verdict"`
	// Report is of the held-out rows: the original, and then the search's best if it found any.
	eval.Report
	// HeldOut are the numbers of those rows.
	HeldOut []int `json:"held_out"`
	// Changes are how the search's best differs from the original.
	Changes []string `json:"changes"`
	Tried   []Trial  `json:"tried"`
	// CutShort says that the budget ended the search early.
	CutShort bool     `json:"cut_short"`
	Notes    []string `json:"notes"`
	// Refused is the first call that the search was not allowed to make, if any.
	Refused string `json:"refused,omitempty"`
	// Model is the one to run the tuned chain with, if it does not name its own.
	Model string `json:"model,omitempty"`
	// Files are what [Outcome.Write] writes.
	Files []File `json:"-"`
}

type tuner struct {
	job     Job
	runner  Runner
	traces  Traces
	graph   *chains.Graph
	tasks   []*chains.Task // that ask a model, and are written in the chain's own file
	rows    split
	started time.Time

	original, best *draft
	outcome        Outcome

	observed     map[string]observation // by run
	studied      []eval.Case
	studiedWith  *draft
	demonstrated []eval.Case // by the teacher, on the study's rows
	choices      map[*chains.Task][]*choice
	teacher      eval.Variant
	teacherShare float64
	fullNames    map[string]string // "provider/model" of the job's models that have replied
	byCost       []string          // the job's models, the cheapest first
}

// Tune runs a job. It writes no file.
func Tune(ctx context.Context, runner Runner, traces Traces, job Job) (Outcome, error) {
	t, err := newTuner(runner, traces, job)
	if err != nil {
		return Outcome{}, err
	}
	stages := []func(context.Context) error{t.checkModels, t.scoreOriginal, t.tuneExamples, t.tuneInstructions, t.tuneModels, t.test}
	for _, stage := range stages {
		if err := stage(ctx); err != nil {
			return Outcome{}, err
		}
	}
	return t.outcome, nil
}

func newTuner(runner Runner, traces Traces, job Job) (_ *tuner, err error) {
	t := &tuner{
		job: job, runner: runner, traces: traces, graph: job.Variants[0].Graph, started: time.Now(),
		outcome:  Outcome{Verdict: Unchanged, Changes: []string{}, Tried: []Trial{}, Notes: []string{}},
		observed: map[string]observation{}, choices: map[*chains.Task][]*choice{}, fullNames: map[string]string{},
	}
	t.original = &draft{label: "the original", settings: map[*chains.Task]setting{}}
	t.best = t.original
	for _, task := range t.graph.ModelTasks() {
		t.original.settings[task] = setting{model: job.Variants[0].Model}
		if task.Graph == t.graph {
			t.tasks = append(t.tasks, task)
		} else {
			t.notef("The tasks of %s are in a file of their own, and are left as they are.", task.Graph.Name())
		}
	}
	if len(t.tasks) == 0 {
		return nil, fmt.Errorf("%w: no task in the file of %s asks a model. If it runs another chain, tune that one", ErrNoTasks, job.Variants[0].Name)
	}
	if err := t.checkOutput(); err != nil {
		return nil, err
	}
	distinct := withoutTwins(job.Variants[0], job.Rows)
	if t.rows, err = splitRows(distinct, job.Seed, knownTo(t.graph, job.Variants[0].Vars)); err != nil {
		return nil, err
	}
	if twins := len(job.Rows) - len(distinct); twins > 0 {
		t.notef("Rows left out, since an earlier one has the same input: %d.", twins)
	}
	if t.rows.known > 0 {
		t.notef("Rows left out, since the chain has them as examples: %d.", t.rows.known)
	}
	if job.Teacher != "" {
		t.teacher, err = teacherVariant(job.Teacher)
	}
	return t, err
}

// checkModels asks each further model once, so that a wrong name or key is found before the search and not after it.
func (t *tuner) checkModels(ctx context.Context) error {
	for _, v := range t.job.Variants[1:] {
		if _, err := t.runner.Run(ctx, v, t.rows.study[:1]); err != nil {
			return err
		}
	}
	if t.job.Teacher != "" {
		if _, err := t.runner.Ask(ctx, t.teacher, "There is nothing to improve yet. Reply with OK."); err != nil {
			return fmt.Errorf("the teacher: %w", err)
		}
	}
	return nil
}

func (t *tuner) scoreOriginal(ctx context.Context) error {
	switch err := t.advance(ctx, t.original, 1); {
	case errors.Is(err, errReserved):
		return errSmallBudget
	case err != nil:
		return err
	}
	// A small budget is better spent on several drafts with few rows than on the original with all.
	const originalsShare = 0.12
	if each := t.original.share * float64(len(t.rows.search[0])); each*searchBatches > originalsShare {
		t.rows.search, t.outcome.CutShort = t.rows.search[:max(int(originalsShare/each), 1)], true
	}
	if err := t.advance(ctx, t.original, len(t.rows.search)); unlessReserved(err) != nil {
		return err
	}
	if err := eval.CheckOutputs(t.original.batches...); err != nil {
		return err
	}
	t.record(t.original, false)
	return nil
}

var errSmallBudget = fmt.Errorf("%w: it is too small for a search and a final test. Raise it; the replies so far are cached", eval.ErrBudget)

// test is the only reader of the held-out rows.
func (t *tuner) test(ctx context.Context) (err error) {
	rows := t.finalRows()
	if len(rows) < minRows/3 {
		return errSmallBudget
	}
	if len(rows) < len(t.rows.heldOut) {
		t.notef("The budget allowed only %d of the %d held-out rows.", len(rows), len(t.rows.heldOut))
	}
	rows = slices.SortedFunc(slices.Values(rows), func(a, b eval.Row) int { return a.Number - b.Number })
	for _, row := range rows {
		t.outcome.HeldOut = append(t.outcome.HeldOut, row.Number)
	}
	if t.job.Testing != nil {
		t.job.Testing(len(rows))
	}
	var results []eval.Result
	for _, d := range slices.Compact([]*draft{t.original, t.best}) {
		v, err := t.variant(d, nil)
		if err != nil {
			return err
		}
		result, err := t.runner.Run(ctx, v, rows)
		if err != nil {
			return err
		}
		if d != t.original {
			result.Variant.Name = t.job.Output
		}
		results = append(results, result)
	}
	t.outcome.Report = eval.ReportOf(results...)
	if t.best == t.original {
		return nil
	}
	t.describeBest()
	switch against := t.outcome.Comparisons[0]; {
	case against.IsGain():
		t.outcome.Verdict = Better
	case holds(against) && t.isCheaper() && compareCost(results[1], results[0]) < 0:
		t.outcome.Verdict = Cheaper
	default:
		return nil
	}
	t.outcome.Files, err = t.files()
	return err
}

func (t *tuner) describeBest() {
	for _, task := range t.graph.ModelTasks() {
		s, isOwn := t.best.settings[task], task.Graph == t.graph
		add := func(change string) { t.outcome.Changes = append(t.outcome.Changes, task.ID+": "+change) }
		switch {
		case s.examples != nil && task.Examples != nil && task.Examples.Expr != nil:
			add(s.examples.String() + ", in place of its computed ones")
		case s.examples != nil:
			add(s.examples.String())
		}
		if s.instruction != "" {
			add("an instruction by " + t.job.Teacher)
		}
		if s.model != t.job.Variants[0].Model {
			add("the model " + s.model)
		}
		if !isOwn || !t.pins(task) {
			t.outcome.Model = s.model
		}
	}
}

func (t *tuner) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(t.outcome.Notes, note) {
		t.outcome.Notes = append(t.outcome.Notes, note)
	}
}

func idsOf(tasks []*chains.Task) string {
	ids := make([]string, len(tasks))
	for i, task := range tasks {
		ids[i] = task.ID
	}
	return strings.Join(ids, ", ")
}
