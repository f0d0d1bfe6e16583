package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/doctor"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/schemas"
)

type checkCommand struct {
	json, strict bool
	policies     []string
}

func newCheckCommand() *cobra.Command {
	var c checkCommand
	cmd := &cobra.Command{
		Use:     "check [FILE|FOLDER|CHAIN]...",
		Aliases: []string{"vet"},
		Short:   "Report the mistakes in chains, tests, policies and settings",
		Long: `Report all errors and warnings in each file, without running anything. A file
may be a chain, a chain's test, a policy or a config.json. A name is a chain's,
or with --policy a policy's. A folder stands for the chains, tests and policies
in and below it, and the default is the current folder.

The exit code is 2 if any file has an error, or with --strict a warning.`,
		Example: `  catena check review.json
  catena check --strict
  catena check repo-report --policy dev`,
		RunE: cli.WithHome(c.run),
	}
	cmd.Flags().BoolVar(&c.json, "json", false, "print the findings as JSON")
	cmd.Flags().BoolVar(&c.strict, "strict", false, "fail on warnings too")
	cmd.Flags().StringArrayVar(&c.policies, "policy", nil, "a policy to check: a `name` or a file")
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, args []string, home *session.Home) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	if len(args)+len(c.policies) == 0 {
		args = []string{"."}
	} else {
		cli.NoteSkipped(cmd, home.Config(), dir, slices.Concat(args, c.policies)...)
	}
	results := doctor.Checker{Home: home, Dir: dir, Strict: c.strict}.Check(args, c.policies)
	if c.json {
		err = cli.PrintJSON(cmd.OutOrStdout(), results)
	} else {
		printFindings(cmd, results)
	}
	if err == nil && slices.ContainsFunc(results, func(r doctor.CheckedFile) bool { return !r.OK }) {
		return cli.Reported(cli.ExitUsage)
	}
	return err
}

// printFindings says each thing once, though several of the files may run the same body.
func printFindings(cmd *cobra.Command, results []doctor.CheckedFile) {
	said := map[schemas.Diagnostic]bool{}
	for _, result := range results {
		for _, finding := range result.Findings {
			if !said[finding] {
				said[finding] = true
				cmd.PrintErrln(finding)
			}
		}
		if result.OK {
			fmt.Fprintf(cmd.OutOrStdout(), "%s: ok\n", chat.PrintableLine(result.File))
		}
	}
}
