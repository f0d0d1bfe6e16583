package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/frontends/temporal"
)

func newApprovalsCommand(s *server) *cobra.Command {
	return cli.Group(&cobra.Command{
		Use:   "approvals",
		Short: "See and answer the calls and questions that wait",
		Example: `  catena-cluster approvals list
  catena-cluster approvals show ID
  catena-cluster approvals respond ID --approve`,
	}, newApprovalsListCommand(s), newApprovalsShowCommand(s), newRespondCommand(s))
}

func newApprovalsListCommand(s *server) *cobra.Command {
	listing := cli.Listing[session.Approval]{
		Columns: []string{"ID", "ASKED", "EXPIRES", "CHAIN", "QUESTION"},
		Row: func(a session.Approval) []string {
			return []string{a.ID, cli.LocalTime(a.Asked), cli.LocalTime(a.Expires), a.Chain, chat.Subject(a.Question)}
		},
		Empty: "Nothing is waiting for approval.",
	}
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the queue's open questions, oldest first",
		Example: "  catena-cluster approvals list --json | jq -r '.[].id'",
		Args:    cobra.NoArgs,
		RunE: s.with(func(cmd *cobra.Command, _ []string, cluster *temporal.Client) error {
			open, err := cluster.Approvals(cmd.Context())
			if err != nil {
				return err
			}
			return listing.Print(cmd, open)
		}),
	}
	listing.Register(cmd)
	return cmd
}

func newApprovalsShowCommand(s *server) *cobra.Command {
	return &cobra.Command{
		Use:     "show ID",
		Short:   "Show an open question, with the whole command or diff",
		Example: "  catena-cluster approvals show ID",
		Args:    cobra.ExactArgs(1),
		RunE: s.with(func(cmd *cobra.Command, args []string, cluster *temporal.Client) error {
			approval, err := cluster.Approval(cmd.Context(), args[0])
			if errors.Is(err, session.ErrNotFound) {
				return cli.NoSuchApproval(cmd, args[0])
			} else if err != nil {
				return err
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), chat.Describe(approval.Question))
			return err
		}),
	}
}

type respondCommand struct {
	following
	answer cli.AnswerFlags
}

func newRespondCommand(s *server) *cobra.Command {
	c := respondCommand{following: following{server: s}}
	cmd := &cobra.Command{
		Use:   "respond ID --approve|--deny|--answer VALUE",
		Short: "Answer a question and follow its run",
		Long: `Answer a question, and follow its run from there, with the output and exit codes
of "catena-cluster run". Only the first answer counts: a later one exits with 1.`,
		Example: `  catena-cluster approvals respond ID --approve
  catena-cluster approvals respond ID --deny --reason "Use the staging database"
  catena-cluster approvals respond ID --answer yes --detach`,
		RunE: s.with(c.run),
	}
	c.answer.Register(cmd)
	c.register(cmd)
	c.registerDetach(cmd)
	return cmd
}

func (c *respondCommand) run(cmd *cobra.Command, args []string, cluster *temporal.Client) error {
	var question *engine.Question
	if approval, err := cluster.Approval(cmd.Context(), args[0]); err == nil {
		question = &approval.Question
	} else if !errors.Is(err, session.ErrNotFound) {
		return err
	}
	answer, err := c.answer.Answer(question)
	if err != nil {
		return err
	}
	run, err := cluster.Answer(cmd.Context(), args[0], answer)
	switch {
	case errors.Is(err, session.ErrNotFound):
		return cli.NoSuchApproval(cmd, args[0])
	case errors.Is(err, session.ErrAnswered):
		return fmt.Errorf("approval %s was already answered, so this answer does not count", args[0])
	case errors.Is(err, session.ErrExpired):
		cmd.PrintErrln(cli.AnswerCameLate)
	case err != nil:
		return err
	}
	if c.detach {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), run.ID)
		return err
	}
	if err := c.spareInputOf(cmd.Context(), run); err != nil {
		return cli.Usagef("the answer is recorded, but %w", err)
	}
	return c.follow(cmd.Context(), run)
}
