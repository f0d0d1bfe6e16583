package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/eval"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/schemas"
)

const mostRepeats, mostParallel = 100, 64

// evalFlags say what is measured, and how.
type evalFlags struct {
	run cli.RunFlags
	eval.File
}

func (f *evalFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Data, "data", "", "the CSV or JSON Lines `file` of rows")
	flags.StringArrayVarP(&f.Models, "model", "m", nil, "a model: a `name`, or provider/model; may be repeated")
	flags.StringVar(&f.Spec.Given, "given", "", "the `expression` of row that makes the input (default row.input)")
	flags.StringVar(&f.Spec.Expect, "expect", "", "the `expression` of row that gives the right output")
	flags.StringVar(&f.Spec.Score, "score", "", "an `expression` of output, expected and row that gives true, false or 0 to 1")
	flags.StringVar(&f.Spec.Judge, "judge", "", "a `chain` that scores {input, output, expected, row}")
	flags.StringVar(&f.Spec.JudgeModel, "judge-model", "", "the judge's `model`, if not its own or the default")
	flags.StringVar(&f.Spec.Verify, "verify", "", "a `command` that scores the case's folder: exit status 0 is right")
	flags.DurationVar(&f.Spec.VerifyTimeout, "verify-timeout", 0, "the `time` that --verify may take (default 2m)")
	flags.IntVar(&f.Limit, "limit", 0, "use only this `number` of the first rows")
	flags.IntVar(&f.Spec.Repeat, "repeat", 0, "run each row this `number` of times (default 1)")
	flags.IntVar(&f.Spec.Parallel, "parallel", 0, "run this `number` of cases at once (default 4, or 1 with a local model)")
	flags.Float64Var(&f.Min, "min", 0, "exit with 1 below this `score`, from 0 to 1")
	flags.BoolVar(&f.Spec.Fresh, "fresh", false, "ask again for the replies that are cached")
	flags.DurationVar(&f.run.Timeout, "timeout", 0, "fail a case after this `time`, such as 90s or 5m")
	flags.StringVar(&f.run.Context, "context", "", "the models' window in `tokens`, such as 8192 or 32k")
	f.run.RegisterVars(cmd)
	f.run.RegisterPolicy(cmd)
	cli.RegisterBudget(cmd, &f.run.Budget)
	flags.Lookup("budget").Usage = "set a `limit`: usd=5, tokens= or time= in all, or tool_calls= or steps= for each case; may be repeated"
}

// An evalJob is an eval that is ready to run.
type evalJob struct {
	runner   *eval.Runner
	variants []eval.Variant
	data     string // the file of rows
	// rows are prepared.
	rows   []eval.Row
	models []string
	repeat int
	min    float64
	bar    *caseBar
}

// open reads the chains and the data that the arguments and flags name. adjust may be nil.
func (f *evalFlags) open(cmd *cobra.Command, args []string, home *session.Home, adjust func(*eval.Spec)) (*evalJob, error) {
	file, err := f.settle(cmd, args)
	if err != nil {
		return nil, asUsage(err)
	}
	job := &evalJob{data: file.Data, models: file.Models, repeat: max(file.Spec.Repeat, 1), min: file.Min, bar: newCaseBar(cmd.ErrOrStderr())}
	file.Spec.Done = job.bar.add
	if adjust != nil {
		adjust(&file.Spec)
	}
	if job.runner, err = eval.New(home, file.Spec); err != nil {
		return nil, asUsage(err)
	}
	if err := job.load(cmd, file); err != nil {
		return nil, errors.Join(asUsage(redact.New(home.Secrets()...).Error(err)), job.close())
	}
	return job, nil
}

func asUsage(err error) error {
	if _, placed := errors.AsType[schemas.Diagnostics](err); placed {
		return err
	}
	return cli.Usagef("%w", err)
}

func (j *evalJob) load(cmd *cobra.Command, file eval.File) (err error) {
	if j.variants, err = j.runner.Variants(file.Chains, file.Models); err != nil {
		return err
	}
	for _, variant := range j.variants {
		if _, err := cli.ReadVars(variant.Graph, variant.Vars); err != nil {
			return fmt.Errorf("%s: %w", variant.Name, err)
		}
	}
	rows, notes, err := eval.ReadData(file.Data)
	if err != nil {
		return err
	}
	for _, note := range notes {
		cmd.PrintErrln(chat.Printable(file.Data + ": " + note))
	}
	if j.rows, err = j.runner.Prepare(rows); err != nil {
		return fmt.Errorf("%s: %w", file.Data, err)
	}
	if file.Limit > 0 {
		j.rows = j.rows[:min(file.Limit, len(j.rows))]
	}
	return nil
}

func (j *evalJob) close() error {
	j.bar.clear()
	return j.runner.Close()
}

// settle lays the flags over the eval file among the arguments, if there is one.
func (f *evalFlags) settle(cmd *cobra.Command, args []string) (file eval.File, err error) {
	if err := f.check(cmd); err != nil {
		return file, err
	}
	names := slices.DeleteFunc(slices.Clone(args), isEvalFile)
	if len(args)-len(names) > 1 {
		return file, errors.New("name one eval file at a time")
	}
	if i := slices.IndexFunc(args, isEvalFile); i >= 0 {
		data, err := os.ReadFile(args[i])
		if err != nil {
			return file, err
		}
		if file, err = eval.ParseFile(args[i], data); err != nil {
			return file, err
		}
	}
	if len(names) > 0 {
		file.Chains = names
	}
	written := file.Spec.Options
	spec, opts := &file.Spec, &file.Spec.Options
	if *opts, err = f.run.Options(config.ForRun); err != nil {
		return file, err
	}
	opts.Vars = map[string]string{}
	maps.Copy(opts.Vars, written.Vars)
	maps.Copy(opts.Vars, f.run.Vars)
	opts.Budget, opts.Timeout = written.Budget.With(opts.Budget), cmp.Or(opts.Timeout, written.Timeout)
	opts.Policy, opts.Auto = cmp.Or(opts.Policy, written.Policy), written.Auto
	spec.Fresh = f.Spec.Fresh
	overrides := map[string]func(){
		"data": over(&file.Data, f.Data), "model": over(&file.Models, f.Models), "limit": over(&file.Limit, f.Limit), "min": over(&file.Min, f.Min),
		"given": over(&spec.Given, f.Spec.Given), "expect": over(&spec.Expect, f.Spec.Expect), "score": over(&spec.Score, f.Spec.Score),
		"judge": over(&spec.Judge, f.Spec.Judge), "judge-model": over(&spec.JudgeModel, f.Spec.JudgeModel),
		"verify": over(&spec.Verify, f.Spec.Verify), "verify-timeout": over(&spec.VerifyTimeout, f.Spec.VerifyTimeout),
		"repeat": over(&spec.Repeat, f.Spec.Repeat), "parallel": over(&spec.Parallel, f.Spec.Parallel), "auto": over(&opts.Auto, f.run.Auto),
	}
	for flag, override := range overrides {
		if cmd.Flags().Changed(flag) {
			override()
		}
	}
	switch {
	case len(file.Chains) == 0:
		return file, fmt.Errorf("name a chain or a NAME.eval.json, as in: %s triage.json --data tickets.csv --expect row.label", cmd.CommandPath())
	case file.Data == "":
		return file, errors.New("there are no rows: name a CSV or JSON Lines file with --data")
	}
	return file, nil
}

func over[T any](field *T, value T) func() { return func() { *field = value } }

func isEvalFile(name string) bool { return strings.HasSuffix(name, eval.Suffix) }

func (f *evalFlags) check(cmd *cobra.Command) error {
	outside := func(flag string, value, most int) bool {
		return cmd.Flags().Changed(flag) && (value < 1 || value > most)
	}
	switch minIsScore := f.Min >= 0 && f.Min <= 1; {
	case f.Limit < 0:
		return errors.New("--limit cannot be negative")
	case f.Spec.VerifyTimeout < 0:
		return errors.New("--verify-timeout cannot be negative")
	case outside("repeat", f.Spec.Repeat, mostRepeats):
		return fmt.Errorf("--repeat takes a number from 1 to %d", mostRepeats)
	case outside("parallel", f.Spec.Parallel, mostParallel):
		return fmt.Errorf("--parallel takes a number from 1 to %d", mostParallel)
	case !minIsScore:
		return errors.New("--min takes a score from 0 to 1, such as 0.9 for 90%")
	}
	return nil
}

// untilStopped ends a context at Ctrl-C too, where no console does.
func untilStopped(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stopTerminated := cli.UntilTerminated(ctx)
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	context.AfterFunc(ctx, stop) // a second signal kills
	return ctx, func() { stop(); stopTerminated() }
}
