package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
)

func newApprovalsCommand() *cobra.Command {
	return cli.Group(&cobra.Command{
		Use:   "approvals",
		Short: "See and answer the calls and questions that wait",
		Example: `  catena approvals list
  catena approvals show ID
  catena approvals respond ID --approve`,
	}, newApprovalsListCommand(), newApprovalsShowCommand(), newRespondCommand())
}

func newApprovalsListCommand() *cobra.Command {
	listing := cli.Listing[session.Approval]{
		Columns: []string{"ID", "ASKED", "EXPIRES", "FOLDER", "QUESTION"},
		Row: func(a session.Approval) []string {
			return []string{a.ID, cli.LocalTime(a.Asked), cli.LocalTime(a.Expires), a.Dir, chat.Subject(a.Question)}
		},
		Empty: "Nothing is waiting for approval.",
	}
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the open questions of all projects, oldest first",
		Example: "  catena approvals list --json | jq -r '.[].id'",
		Args:    cobra.NoArgs,
		RunE: cli.WithHome(func(cmd *cobra.Command, _ []string, home *session.Home) error {
			open, err := home.Approvals()
			if err != nil {
				return err
			}
			return listing.Print(cmd, open)
		}),
	}
	listing.Register(cmd)
	return cmd
}

func newApprovalsShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show ID",
		Short:   "Show an open question, with the whole command or diff",
		Example: "  catena approvals show ID",
		Args:    cobra.ExactArgs(1),
		RunE: cli.WithHome(func(cmd *cobra.Command, args []string, home *session.Home) error {
			open, err := home.Approval(args[0])
			if errors.Is(err, session.ErrNotFound) {
				return cli.NoSuchApproval(cmd, args[0])
			}
			if err != nil {
				return err
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), chat.Describe(open.Question))
			return err
		}),
	}
}

type respondCommand struct {
	answer  cli.AnswerFlags
	secrets cli.RunFlags
	console chat.Options
	output  cli.OutputFile
}

func newRespondCommand() *cobra.Command {
	var c respondCommand
	cmd := &cobra.Command{
		Use:   "respond ID --approve|--deny|--answer VALUE",
		Short: "Answer a question and continue its run",
		Long: `Answer a question, and continue its run here, with the output and exit codes of
"catena run". If another process has the run open, that one goes on. Only the
first answer counts: a later one exits with 1. A secret variable is read afresh:
from its "env", or from --var or --var-file.`,
		Example: `  catena approvals respond ID --approve
  catena approvals respond ID --deny --reason "Use the staging database"
  catena approvals respond ID --answer yes`,
		RunE: cli.WithHome(c.run),
	}
	c.answer.Register(cmd)
	c.secrets.RegisterVars(cmd)
	c.output.Register(cmd, &c.console)
	cli.RegisterConsole(cmd, &c.console)
	cmd.Flags().BoolVar(&c.console.JSON, "json", false, "print events as JSON lines, in place of the result")
	return cmd
}

func (c *respondCommand) run(cmd *cobra.Command, args []string, home *session.Home) error {
	var question *engine.Question
	open, err := home.Approval(args[0])
	switch {
	case err == nil:
		question, err = &open.Question, cmp.Or(home.CheckResumable(open.Run), home.CheckSecrets(open.Run, c.secrets.Vars), spareInputOf(open.Run, &c.output, home))
	case errors.Is(err, session.ErrNotFound):
		err = nil // answering says why it is not open
	}
	if err != nil {
		cmd.PrintErrln("The answer is not recorded, since the run could not go on. Fix this, then answer again:")
		return err
	}
	answer, err := c.answer.Answer(question)
	if err != nil {
		return err
	}
	approval, err := home.Answer(args[0], answer)
	switch {
	case errors.Is(err, session.ErrNotFound):
		return cli.NoSuchApproval(cmd, args[0])
	case errors.Is(err, session.ErrAnswered):
		return fmt.Errorf("approval %s was already answered, so this answer does not count: `catena policy log --all` shows the one that did", args[0])
	case errors.Is(err, session.ErrExpired):
		cmd.PrintErrln(cli.AnswerCameLate)
	case err != nil:
		return err
	}
	switch err := c.resume(cmd.Context(), home, approval.Run); {
	case errors.Is(err, session.ErrLocked):
		cmd.PrintErrln("The answer is recorded. Another process has the run open, and goes on with it.")
	case errors.Is(err, session.ErrFinished):
		cmd.PrintErrln("The answer is recorded. Another process has finished the run.")
	default:
		return err
	}
	return nil
}

func (c *respondCommand) resume(ctx context.Context, home *session.Home, run string) (err error) {
	opts := session.Options{Vars: c.secrets.Vars}
	console := chat.New(c.console, &opts)
	ctx, stop := cli.UntilTerminated(ctx)
	defer stop()
	s, err := home.OpenRun(ctx, run, opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	return sink{home: home, console: console, output: &c.output}.resume(ctx, s, run)
}
