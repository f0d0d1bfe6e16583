package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/policies"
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
			return []string{a.ID, localTime(a.Asked), localTime(a.Expires), a.Dir, chat.Subject(a.Question)}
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

func localTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

func newApprovalsShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show ID",
		Short:   "Show an open question, with the whole command or diff",
		Example: "  catena approvals show ID",
		Args:    cobra.ExactArgs(1),
		RunE: cli.WithHome(func(cmd *cobra.Command, args []string, home *session.Home) error {
			open, err := home.Approvals()
			if err != nil {
				return err
			}
			i := slices.IndexFunc(open, func(a session.Approval) bool { return a.ID == args[0] })
			if i < 0 {
				return noSuchApproval(args[0])
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), chat.Describe(open[i].Question))
			return err
		}),
	}
}

func noSuchApproval(id string) error {
	return cli.Usagef("no open approval has the id %q: `catena approvals list` shows them", id)
}

type respondCommand struct {
	answer  engine.Answer
	deny    bool
	value   *string
	console chat.Options
}

func newRespondCommand() *cobra.Command {
	c := respondCommand{answer: engine.Answer{By: engine.ByPerson}}
	cmd := &cobra.Command{
		Use:   "respond ID --approve|--deny|--answer VALUE",
		Short: "Answer a question and continue its run",
		Long: `Answer a question, and continue its run here, with the output and exit codes of
"catena run". If another process has the run open, that one goes on. Only the
first answer counts: a later one exits with 1.`,
		Example: `  catena approvals respond ID --approve
  catena approvals respond ID --deny --reason "Use the staging database"
  catena approvals respond ID --answer yes`,
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(*cobra.Command, []string) error {
			if given := c.answer.Approved || c.deny; c.answer.Approved && c.deny || given == (c.value != nil) {
				return errors.New("give either --approve or --deny, or for a chain's own question --answer")
			}
			return nil
		}),
		RunE: cli.WithHome(c.run),
	}
	flags := cmd.Flags()
	flags.BoolVar(&c.answer.Approved, "approve", false, "let the call run")
	flags.BoolVar(&c.deny, "deny", false, "refuse the call, or decline the question")
	flags.Func("answer", "answer a chain's own question with this `value`", func(value string) error { c.value = &value; return nil })
	flags.StringVar(&c.answer.Reason, "reason", "", "the `text` to record; with --deny the model reads it")
	cli.RegisterConsole(cmd, &c.console)
	flags.BoolVar(&c.console.JSON, "json", false, "print events as JSON lines, in place of the result")
	return cmd
}

func (c *respondCommand) run(cmd *cobra.Command, args []string, home *session.Home) error {
	if err := checkCanGoOn(home, args[0]); err != nil {
		cmd.PrintErrln("The answer is not recorded, since the run could not go on. Fix this, then answer again:")
		return err
	}
	if err := c.readValue(home, args[0]); err != nil {
		return err
	}
	approval, err := home.Answer(args[0], c.answer)
	switch {
	case errors.Is(err, session.ErrNotFound):
		return noSuchApproval(args[0])
	case errors.Is(err, session.ErrAnswered):
		return fmt.Errorf("approval %s was already answered, so this answer does not count: `catena policy log --all` shows the one that did", args[0])
	case errors.Is(err, session.ErrExpired):
		cmd.PrintErrln("The time for an answer ran out, so the call counts as denied. The run goes on without it.")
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

// checkCanGoOn keeps a question's one answer from being spent on a run whose
// settings or policy no longer load.
func checkCanGoOn(home *session.Home, id string) error {
	open, err := home.Approvals()
	i := slices.IndexFunc(open, func(a session.Approval) bool { return a.ID == id })
	if i < 0 {
		return err // answering says why it is not open
	}
	run, err := home.Trace(open[i].Run)
	if err != nil || run.Status == session.Running { // its process has both loaded
		return err
	}
	if _, err := home.Config().Load(); err != nil {
		return err
	}
	file, err := home.Config().FindPolicy(run.Policy, run.Dir)
	if err != nil || file.Builtin {
		return err
	}
	_, findings := policies.Parse(file.Name, file.Data)
	return findings.Err()
}

// readValue fits --answer to its question. One that is not open is left for [session.Home.Answer] to explain.
func (c *respondCommand) readValue(home *session.Home, id string) error {
	open, err := home.Approvals()
	i := slices.IndexFunc(open, func(a session.Approval) bool { return a.ID == id })
	switch {
	case err != nil || i < 0:
		return err
	case c.value != nil:
		if c.answer, err = open[i].Question.Read(*c.value); err != nil {
			return fmt.Errorf("%w\nThe question is still open", err)
		}
	case c.answer.Approved && open[i].Question.Kind == engine.Inquiry:
		return cli.Usagef("this question wants a value: give --answer VALUE, or --deny to decline it")
	}
	return nil
}

func (c *respondCommand) resume(ctx context.Context, home *session.Home, run string) (err error) {
	var opts session.Options
	console := chat.New(c.console, &opts)
	ctx, stop := cli.UntilTerminated(ctx)
	defer stop()
	s, err := home.OpenRun(ctx, run, opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	return console.Resume(ctx, s)
}
