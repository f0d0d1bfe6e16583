package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
)

type resumeCommand struct {
	run         runArgument
	from, chain string
	secrets     cli.RunFlags
	failed      bool
	budget      chains.Budget
	console     chat.Options
	output      cli.OutputFile
}

func newResumeCommand() *cobra.Command {
	var c resumeCommand
	cmd := &cobra.Command{
		Use:   "resume ID|--last",
		Short: "Continue a killed, failed or waiting run",
		Long: `Continue a run with the chain, input and flags that it started with. No finished
model call or tool call is repeated. Output and exit codes are those of "catena run".
A secret variable is read afresh: from its "env", or from --var or --var-file.
Other variables can be changed only with --chain, and without --from.

The flags below make a new run, and leave the old one as it is.

With --failed, do only the failed items, and then what follows from them.
With --chain, run an edited chain on the same input. It reuses every reply whose
request is unchanged, and asks before it repeats a call that changed something.
With --from, keep all that came before a top-level task, and do the rest again.`,
		Example: `  catena resume --last
  catena resume ID --budget usd=5
  catena resume ID --failed
  catena resume ID --chain edited.json
  catena resume ID --from summary --chain edited.json`,
		Args: cobra.MatchAll(c.run.check, func(*cobra.Command, []string) error {
			if c.failed && c.from != "" {
				return errors.New("--failed does only the failed items, and --from does all of a task again: give one of them")
			}
			return nil
		}),
		RunE: cli.WithHome(c.resume),
	}
	c.run.register(cmd)
	c.secrets.RegisterVars(cmd)
	flags := cmd.Flags()
	flags.StringVar(&c.from, "from", "", "make a new run that starts again at this top-level `task`")
	flags.StringVar(&c.chain, "chain", "", "make a new run with this edited chain: a `name` or a file")
	flags.BoolVar(&c.failed, "failed", false, "make a new run that does only the failed items")
	c.output.Register(cmd, &c.console)
	cli.RegisterBudget(cmd, &c.budget)
	cli.RegisterConsole(cmd, &c.console)
	flags.BoolVar(&c.console.JSON, "json", false, "print events as JSON lines, in place of the result")
	return cmd
}

func (c *resumeCommand) resume(cmd *cobra.Command, args []string, home *session.Home) error {
	id, err := c.run.id(home, args)
	if err != nil {
		return err
	}
	if err := spareInputOf(id, &c.output, home); err != nil {
		return err
	}
	switch err = c.drive(cmd.Context(), home, id); {
	case errors.Is(err, session.ErrFinished):
		name := "run " + id
		if c.run.last {
			name = "this folder's newest run, " + id + ","
		}
		return fmt.Errorf("%s has finished, so there is nothing to resume\n"+
			"`catena runs list` shows the others; --failed, --chain EDITED and --from TASK do a part of this one again", name)
	case errors.Is(err, session.ErrNoneFailed):
		return fmt.Errorf("run %s has no failed items, so there is nothing for --failed to do\n"+
			"Without it, `resume` goes on with a run that has stopped, and takes --chain EDITED", id)
	case errors.Is(err, session.ErrEditedEarlier):
		return cli.Usagef("%w", err)
	case errors.Is(err, session.ErrLocked):
		return fmt.Errorf("run %s is open in another process: let that one end, or stop it", id)
	}
	return err
}

func (c *resumeCommand) drive(ctx context.Context, home *session.Home, id string) (err error) {
	opts := session.Options{Vars: c.secrets.Vars, Chain: c.chain, Budget: c.budget}
	if opts.Dir, err = os.Getwd(); err != nil {
		return err
	}
	console := chat.New(c.console, &opts)
	ctx, stop := cli.UntilTerminated(ctx)
	defer stop()
	var s *session.Session
	switch {
	case c.from != "":
		s, err = home.Rerun(id, c.from, opts)
	case c.failed:
		s, err = home.RerunFailed(id, opts)
	case c.chain != "":
		s, err = home.RerunEdited(id, opts)
	default:
		s, err = home.OpenRun(ctx, id, opts)
	}
	if err != nil {
		return explainUnknownRun(err)
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if c.chain == "" && home.ChainEditedSince(id) {
		fmt.Fprintln(os.Stderr, "warning: the chain has been edited, but the run keeps it as it was. To use the edits, add --chain and the chain's name or file")
	}
	return sink{home: home, console: console, output: &c.output}.resume(ctx, s, id)
}
