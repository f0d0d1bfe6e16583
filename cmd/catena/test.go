package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/chaintest"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
)

type testCommand struct {
	json    bool
	pattern string
}

func newTestCommand() *cobra.Command {
	var c testCommand
	cmd := &cobra.Command{
		Use:   "test [PATH|CHAIN]...",
		Short: "Run chain tests, with no model and no tools",
		Long: `Run NAME.test.json files: those given, those in the folders given, or those of
the chains given. The default is the current folder and all below it. Replies,
tool results and answers come from each case's script.

Exit codes: 0 all passed, 1 a case failed, 2 an invalid file or no test to run.`,
		Example: `  catena test
  catena test review.test.json --run "nothing serious"
  catena test builtin:agent`,
		RunE: cli.WithHome(c.run),
	}
	cmd.Flags().BoolVar(&c.json, "json", false, "print the results as JSON")
	cmd.Flags().StringVar(&c.pattern, "run", "", "run only the cases whose names match this `regexp`")
	return cmd
}

func (c *testCommand) run(cmd *cobra.Command, args []string, home *session.Home) error {
	match, err := regexp.Compile(c.pattern)
	if err != nil {
		return cli.Usagef("--run: %w", err)
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	names, err := chaintest.Find(args, home.Config(), dir)
	if err != nil {
		return cli.Usagef("%w", err)
	}
	results := chaintest.RunAll(names, chaintest.Options{Home: home, Dir: dir, Match: match.MatchString})
	if results.Passed+results.Failed+len(results.Invalid) == 0 {
		return cli.Usagef("no case's name matches --run %q", c.pattern)
	}
	results = redact.Value(redact.New(home.Secrets()...), results) // problems quote what the chains sent
	if c.json {
		err = cli.PrintJSON(cmd.OutOrStdout(), results)
	} else {
		for _, diagnostic := range results.Invalid {
			cmd.PrintErrln(diagnostic)
		}
		_, err = io.WriteString(cmd.OutOrStdout(), chat.Printable(describeResults(results, c.pattern == "")))
	}
	switch {
	case err == nil && len(results.Invalid) > 0:
		return cli.Reported(cli.ExitUsage)
	case err == nil && results.Failed > 0:
		return cli.Reported(cli.ExitFailed)
	}
	return err
}

func describeResults(r chaintest.Results, withCoverage bool) string {
	var b strings.Builder
	for _, report := range r.Files {
		fmt.Fprintln(&b, chat.PrintableLine(report.File))
		for _, c := range report.Cases {
			mark := "FAIL"
			if c.Passed {
				mark = "ok"
			}
			fmt.Fprintf(&b, "  %-4s  %s\n", mark, chat.PrintableLine(c.Name))
			for _, problem := range c.Problems {
				writeProblem(&b, problem)
			}
		}
		b.WriteByte('\n')
	}
	if withCoverage && len(r.Untaken) > 0 {
		b.WriteString("Branches that no case took:\n")
		for _, branch := range r.Untaken {
			fmt.Fprintf(&b, "  %s\n", chat.PrintableLine(fmt.Sprintf("%s: %s → %s (%s)", branch.Pos, branch.Task, branch.Goto, branch.When)))
		}
		b.WriteByte('\n')
	}
	fmt.Fprintf(&b, "%d passed, %d failed", r.Passed, r.Failed)
	if withCoverage && r.Branches > 0 {
		fmt.Fprintf(&b, ", %d of %d branches taken", r.Branches-len(r.Untaken), r.Branches)
	}
	if len(r.Invalid) > 0 {
		b.WriteString("; invalid files did not run")
	}
	return b.String() + "\n"
}

func writeProblem(b *strings.Builder, p chaintest.Problem) {
	const maxLines = 60
	fmt.Fprintf(b, "    %s: %s", p.Pos, strings.ReplaceAll(p.Message, "\n", "\n      "))
	detail := p.Diff
	switch {
	case detail != "":
		b.WriteString(" (- expected, + actual)")
	case p.Actual != "":
		detail = "| " + strings.ReplaceAll(p.Actual, "\n", "\n| ")
	}
	if lines := strings.Split(detail, "\n"); len(lines) > maxLines {
		detail = fmt.Sprintf("%s\n… and %d more lines, which --json shows", strings.Join(lines[:maxLines], "\n"), len(lines)-maxLines)
	}
	if p.Hint != "" {
		detail = strings.TrimPrefix(detail+"\nhint: "+p.Hint, "\n")
	}
	if detail != "" {
		b.WriteString(strings.ReplaceAll("\n"+detail, "\n", "\n      "))
	}
	b.WriteByte('\n')
}
