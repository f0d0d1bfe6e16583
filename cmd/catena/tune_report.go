package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/eval"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tune"
	"github.com/catena/catena/frontends/chat"
)

func describeTrial(trial tune.Trial) string {
	line := fmt.Sprintf("%5.1f%% of %3d rows  %s", 100*trial.Score, trial.Rows, trial.Change)
	if trial.Kept {
		line += " (kept)"
	}
	return line
}

func (c *tuneCommand) print(cmd *cobra.Command, outcome tune.Outcome, paid llm.Usage) error {
	var err error
	if c.json {
		err = cli.PrintJSON(cmd.OutOrStdout(), outcome)
	} else {
		err = c.printText(cmd.OutOrStdout(), outcome)
	}
	cmd.PrintErrln()
	for _, note := range outcome.Notes {
		cmd.PrintErrln(chat.PrintableLine(note))
	}
	if outcome.CutShort {
		cmd.PrintErrln("The budget cut the search short. With a larger one it may find more.")
	}
	if outcome.Refused != "" {
		cmd.PrintErrln(chat.PrintableLine("warning: calls were refused, such as: " + oneLine(outcome.Refused)))
		cmd.PrintErrln(`Only a case with its own folder, from "files" or --verify, may change anything, and only by files and commands. There, --auto or --policy lets commands run.`)
	}
	cmd.PrintErrf("Paid for now: %d tokens, %s.\n", paid.Tokens(), paid.Cost())
	return err
}

func (c *tuneCommand) printText(out io.Writer, outcome tune.Outcome) error {
	if _, err := fmt.Fprintf(out, "\nOn %d rows that the search never saw:\n", len(outcome.HeldOut)); err != nil {
		return err
	}
	if err := printEval(out, eval.Report{Variants: outcome.Variants, Comparisons: outcome.Comparisons}); err != nil {
		return err
	}
	var b strings.Builder
	if len(outcome.Changes) > 0 {
		fmt.Fprintf(&b, "\nChanges:\n  %s\n", strings.Join(outcome.Changes, "\n  "))
	}
	switch outcome.Verdict {
	case tune.Unchanged:
		fmt.Fprintf(&b, "\nNothing beat the original, so %s is not written.\n", c.job.Output)
	case tune.Better:
		b.WriteString("\nThe tuned chain is better. Wrote:\n")
	case tune.Cheaper:
		fmt.Fprintf(&b, "\nThe tuned chain holds the score at a lower cost, though these rows cannot rule out a loss of %.1f points. Wrote:\n", -100*outcome.Comparisons[0].Low)
	}
	for _, file := range outcome.Files {
		fmt.Fprintf(&b, "  %s\n", file.Path)
	}
	if outcome.Verdict != tune.Unchanged && outcome.Model != "" {
		fmt.Fprintf(&b, "Run it with -m %s, for which it is tuned.\n", cli.ShellWord(outcome.Model))
	}
	_, err := io.WriteString(out, chat.Printable(b.String()))
	return err
}
