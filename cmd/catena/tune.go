package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/eval"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/tune"
	"github.com/catena/catena/frontends/chat"
	pages "github.com/catena/catena/frontends/report"
)

// exitNoGain tells a script that tuning ended well, and wrote no chain.
const exitNoGain = 5

type tuneCommand struct {
	flags evalFlags
	job   tune.Job
	json  bool
	html  cli.PageFile
}

func newTuneCommand() *cobra.Command {
	var c tuneCommand
	cmd := &cobra.Command{
		Use:   "tune CHAIN -o TUNED",
		Short: "Search for a better or cheaper version of a chain",
		Long: `Try examples, a teacher's instructions and other models in a chain's tasks, and
write the best version as an ordinary chain. It is scored as by eval, whose
flags and NAME.eval.json it takes. The first -m is the original's model.

Some rows are held out of the search. The chain is written only if on those it
beats the original by more than noise, or holds its score at a lower cost.

Exit codes: 0 a chain is written, 5 nothing beat the original, 1 the score is
below --min or tuning could not finish, 2 bad usage, 130 interrupted.`,
		Example: `  catena tune triage.json --data tickets.csv --expect '{label: row.label}' -o tuned.json
  catena tune triage.json --data tickets.csv --expect row.label -m ollama/small --teacher ollama/large -o tuned.json
  catena tune triage.eval.json -m openai/large -m openai/small --budget usd=2 -o tuned.json`,
		RunE: cli.WithHome(c.run),
	}
	c.flags.register(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&c.job.Output, "output", "o", "", "the tuned chain's `file`; its examples go beside it")
	flags.StringVar(&c.job.Teacher, "teacher", "", "a `model` that reads failures and rewrites instructions")
	flags.Uint64Var(&c.job.Seed, "seed", 0, "a `number` that settles which rows are held out")
	flags.BoolVar(&c.json, "json", false, "print the results as JSON")
	flags.Var(&c.html, "html", "also write a page of the held-out rows to this `file`")
	return cmd
}

func (c *tuneCommand) run(cmd *cobra.Command, args []string, home *session.Home) (err error) {
	if c.job.Output == "" {
		return cli.Usagef("name the tuned chain's file, as in -o tuned.json")
	}
	measured, err := c.flags.open(cmd, args, home, func(spec *eval.Spec) {
		spec.Confined, c.job.Budget = true, spec.Options.Budget
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, measured.close()) }()
	if len(measured.variants) > max(len(measured.models), 1) {
		return cli.Usagef("tune takes one chain at a time: name it, as in catena tune triage.json")
	}
	job := c.job
	job.Variants, job.Rows, job.Inputs = measured.variants, measured.rows, append(slices.Clone(args), measured.data)
	say := func(line string) {
		measured.bar.clear()
		cmd.PrintErrln(chat.PrintableLine(line))
	}
	job.Tried = func(trial tune.Trial) { say(describeTrial(trial)) }
	job.Testing = func(rows int) { say(fmt.Sprintf("Testing on %d held-out rows.", rows)) }

	ctx, stop := untilStopped(cmd.Context())
	defer stop()
	outcome, err := tune.Tune(ctx, measured.runner, home, job)
	measured.bar.clear()
	switch {
	case errors.Is(err, tune.ErrFewRows), errors.Is(err, tune.ErrNoTasks), errors.Is(err, tune.ErrOutput):
		return asUsage(err)
	case err != nil && ctx.Err() != nil:
		cmd.PrintErrln("The finished cases are kept: give the same command, without --fresh, to go on.")
		return chat.ErrInterrupted
	case err != nil:
		return err
	}
	if err := outcome.Write(); err != nil {
		return err
	}
	if err := c.print(cmd, outcome, measured.runner.Paid()); err != nil {
		return err
	}
	page := pages.Eval{Report: outcome.Report, Data: measured.data, Secrets: redact.New(home.Secrets()...), Trace: home.Trace}
	if err := c.html.Write(func(w io.Writer) error { return pages.WriteEval(w, page) }); err != nil {
		return err
	}
	if err := measured.runner.Finish(); err != nil {
		return err
	}
	return tuneStatus(outcome, measured.min)
}

// tuneStatus holds to --min the chain that the user is left with.
func tuneStatus(outcome tune.Outcome, least float64) error {
	if outcome.Verdict != tune.Unchanged {
		return belowMin(eval.Report{Variants: outcome.Variants[1:]}, least)
	}
	if err := belowMin(eval.Report{Variants: outcome.Variants[:1]}, least); err != nil {
		return err
	}
	return cli.Reported(exitNoGain)
}
