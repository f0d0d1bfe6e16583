package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/chat"
)

type runCommand struct {
	flags   cli.RunFlags
	input   cli.InputFlags
	output  cli.OutputFile
	console chat.Options
}

func newRunCommand() *cobra.Command {
	var c runCommand
	cmd := &cobra.Command{
		Use:   "run [WORDS...]",
		Short: "Run a chain once and print its result",
		Long: `Run a chain once, with no memory of other runs. The input is the words, then
--input, then piped stdin, with a blank line between them. The result goes to
stdout and progress to stderr. Words that start with /NAME run that command,
skill or chain.

Exit codes: 0 done, 1 failed, 2 bad usage or an invalid file, 3 waiting for an
approval or an answer, 4 done but some items failed, 130 interrupted.
"catena resume" continues a run that did not finish.`,
		Example: `  catena run --chain repo-report
  catena run "Where is the retry logic?"
  catena run "/fix the login test"
  git diff | catena run -m ollama/qwen3:8b "Write a commit message"
  catena run --chain triage.json --input @issue.json --input-type json
  catena run --chain classify --input @tickets.csv --input-type csv --output labels.csv
  catena run --auto --timeout 10m --json "Fix the failing test"`,
		RunE: func(cmd *cobra.Command, words []string) error { return c.run(cmd.Context(), words) },
	}
	c.flags.Register(cmd)
	c.flags.RegisterTimeout(cmd)
	cli.RegisterBudget(cmd, &c.flags.Budget)
	c.input.Register(cmd)
	c.input.RegisterType(cmd)
	c.output.Register(cmd, &c.console)
	cli.RegisterConsole(cmd, &c.console)
	cmd.Flags().BoolVar(&c.console.JSON, "json", false, "print events as JSON lines, in place of the result")
	return cmd
}

func (c *runCommand) run(ctx context.Context, words []string) (err error) {
	opts, err := c.flags.Options(config.ForRun)
	if err != nil {
		return err
	}
	home, err := session.Open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, home.Close()) }()
	var command session.RunCommand
	if c.input.IsText() {
		command, words = home.ReadRunCommand(opts, words)
	}
	opts.Chain = cmp.Or(command.Chain, opts.Chain)
	graph, err := cli.LoadChain(home, opts)
	if err != nil {
		return err
	}
	c.console.Result = graph.OutputForm()
	input, err := c.input.Read(words, graph, opts.Chain != "" || command.Typed != "")
	if err != nil {
		return err
	}
	opts.Origin = c.input.Origin()
	if err := c.output.Spare(opts.Origin, graph); err != nil {
		return err
	}

	console := chat.New(c.console, &opts)
	s, err := home.NewSession(opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	ctx, stop := cli.UntilTerminated(ctx)
	defer stop()
	to := sink{home, console, &c.output, &session.Work{Graph: graph, Input: input, Origin: opts.Origin}}
	if command.Typed == "" {
		return to.drive(ctx, func(ctx context.Context) (session.Result, error) { return s.Run(ctx, input) })
	}
	err = to.drive(ctx, func(ctx context.Context) (session.Result, error) { return s.RunCommand(ctx, command, input) })
	if errors.Is(err, session.ErrBadCommand) {
		return cli.Usagef("%w", err)
	}
	return err
}
