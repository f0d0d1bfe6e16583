package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/eval"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
	pages "github.com/catena/catena/frontends/report"
)

type evalCommand struct {
	flags evalFlags
	json  bool
	html  cli.PageFile
}

func newEvalCommand() *cobra.Command {
	var c evalCommand
	cmd := &cobra.Command{
		Use:   "eval CHAIN... | NAME.eval.json",
		Short: "Measure how often chains and models are right",
		Long: `Run each chain with each model on each row of a CSV or JSON Lines file, and
score the outputs. Each variant gets a score with a 95% interval, and is
compared with the first. Replies are cached, so a second eval pays only for what
changed, and one that was stopped goes on when it is run again.

Exit codes: 0 done, 1 a variant is below --min or the eval could not finish,
2 bad usage or an invalid file, 130 interrupted.`,
		Example: `  catena eval triage.json --data tickets.csv --expect '{label: row.label}'
  catena eval old.json new.json -m ollama/small -m ollama/large --data tickets.csv --expect row.label
  catena eval old.json new.json --data tickets.csv --expect row.label --html eval.html
  catena eval fix-tests --data bugs.jsonl --verify 'python3 test.py' --auto
  catena eval triage.eval.json --min 0.9`,
		RunE: cli.WithHome(c.run),
	}
	c.flags.register(cmd)
	cmd.Flags().BoolVar(&c.json, "json", false, "print the results as JSON")
	cmd.Flags().Var(&c.html, "html", "also write a page to this `file`: score against cost, the confusions, and each case")
	return cmd
}

func (c *evalCommand) run(cmd *cobra.Command, args []string, home *session.Home) (err error) {
	job, err := c.flags.open(cmd, args, home, nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, job.close()) }()
	if err := job.leaveOutExamples(cmd); err != nil {
		return err
	}
	ctx, stop := untilStopped(cmd.Context())
	defer stop()
	job.bar.start(len(job.variants) * len(job.rows) * job.repeat)
	report, err := job.runner.Evaluate(ctx, job.variants, job.rows)
	job.bar.clear()
	if err != nil {
		if ctx.Err() != nil {
			err = chat.ErrInterrupted
		}
		return job.stopped(err)
	}
	if c.json {
		err = cli.PrintJSON(cmd.OutOrStdout(), report)
	} else {
		err = printEval(cmd.OutOrStdout(), report)
	}
	if err != nil {
		return err
	}
	cmd.PrintErr(chat.Printable(evalRemarks(report, job.runner.Paid(), c.json)))
	page := pages.Eval{Report: report, Data: job.data, Secrets: redact.New(home.Secrets()...), Trace: home.Trace}
	if err := c.html.Write(func(w io.Writer) error { return pages.WriteEval(w, page) }); err != nil {
		return job.stopped(err)
	}
	if err := job.runner.Finish(); err != nil {
		return err
	}
	return belowMin(report, job.min)
}

// leaveOutExamples takes the same rows from every variant, so that they can still be compared.
func (j *evalJob) leaveOutExamples(cmd *cobra.Command) error {
	unseen := eval.Unseen(j.variants, j.rows)
	if len(unseen) == 0 {
		return cli.Usagef("%s: each of the %d rows is among a chain's examples, with its answer: measure it on other rows", j.data, len(j.rows))
	}
	if known := len(j.rows) - len(unseen); known > 0 {
		cmd.PrintErrf("Rows left out, since a chain has them as examples: %d of %d.\n", known, len(j.rows))
	}
	j.rows = unseen
	return nil
}

// stopped adds to an error what becomes of the cases that are finished.
func (j *evalJob) stopped(err error) error {
	if j.bar.done == 0 || errors.Is(err, eval.ErrNoField) {
		return err
	}
	return fmt.Errorf("%w\n%d of %d cases are finished, and kept: run the eval again, without --fresh, to go on", err, j.bar.done, j.bar.total)
}

func belowMin(report eval.Report, least float64) (err error) {
	const rounding = 1e-9
	for _, variant := range report.Variants {
		if variant.Score < least-rounding {
			err = errors.Join(err, fmt.Errorf("%s scores %.4g, which is below the minimum of %v", variantName(variant), variant.Score, least))
		}
	}
	return err
}
