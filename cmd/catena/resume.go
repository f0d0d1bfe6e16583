package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
)

type resumeCommand struct {
	run         runArgument
	from, chain string
	secrets     cli.RunFlags
	console     chat.Options
}

func newResumeCommand() *cobra.Command {
	var c resumeCommand
	cmd := &cobra.Command{
		Use:   "resume ID|--last",
		Short: "Continue a killed, failed or waiting run",
		Long: `Continue a run with the chain, input and flags that it started with. No finished
model call or tool call is repeated. Output and exit codes are those of "catena run".
A secret variable is read afresh: from its "env", or from --var or --var-file.

With --from, make a new run that keeps all that came before a top-level task,
and does that task and the rest again.`,
		Example: `  catena resume --last
  catena resume ID --from summary --chain edited.json`,
		Args: cobra.MatchAll(c.run.check, func(*cobra.Command, []string) error {
			if c.chain != "" && c.from == "" {
				return errors.New("--chain needs --from TASK, the first task to do again")
			}
			return nil
		}),
		RunE: cli.WithHome(c.resume),
	}
	c.run.register(cmd)
	c.secrets.RegisterVars(cmd)
	flags := cmd.Flags()
	flags.StringVar(&c.from, "from", "", "make a new run that starts again at this top-level `task`")
	flags.StringVar(&c.chain, "chain", "", "with --from, the edited chain to go on with: a `name` or a file")
	cli.RegisterConsole(cmd, &c.console)
	flags.BoolVar(&c.console.JSON, "json", false, "print events as JSON lines, in place of the result")
	return cmd
}

func (c *resumeCommand) resume(cmd *cobra.Command, args []string, home *session.Home) error {
	id, err := c.run.id(home, args)
	if err != nil {
		return err
	}
	switch err = c.drive(cmd.Context(), home, id); {
	case errors.Is(err, session.ErrFinished):
		name := "run " + id
		if c.run.last {
			name = "this folder's newest run, " + id + ","
		}
		return fmt.Errorf("%s has finished, so there is nothing to resume\n"+
			"`catena runs list` shows the others, and --from TASK does a part of this one again", name)
	case errors.Is(err, session.ErrEditedEarlier):
		return cli.Usagef("%w", err)
	case errors.Is(err, session.ErrLocked):
		return fmt.Errorf("run %s is open in another process: let that one end, or stop it", id)
	}
	return err
}

func (c *resumeCommand) drive(ctx context.Context, home *session.Home, id string) (err error) {
	opts := session.Options{Vars: c.secrets.Vars, Chain: c.chain}
	if opts.Dir, err = os.Getwd(); err != nil {
		return err
	}
	console := chat.New(c.console, &opts)
	ctx, stop := cli.UntilTerminated(ctx)
	defer stop()
	var s *session.Session
	if c.from == "" {
		s, err = home.OpenRun(ctx, id, opts)
	} else {
		s, err = home.Rerun(id, c.from, opts)
	}
	if err != nil {
		return explainUnknownRun(err)
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	return console.Resume(ctx, s)
}
