package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/worker"
	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/frontends/temporal"
)

type runCommand struct {
	following
	flags    cli.RunFlags
	input    cli.InputFlags
	inFlight int
}

func newRunCommand(s *server) *cobra.Command {
	c := runCommand{following: following{server: s}, input: cli.InputFlags{ForCluster: true}}
	cmd := &cobra.Command{
		Use:   "run [WORDS...]",
		Short: "Run a chain on the cluster and print its result",
		Long: `Run a chain on the cluster. The chain, its input and the result are as for
"catena run", and so are the exit codes: 0 done, 1 failed, 2 bad usage or an
invalid file, 3 waiting for an approval or an answer, 130 interrupted.

The run does not need this command: after Ctrl-C it goes on.`,
		Example: `  catena-cluster run --chain review "What changed?"
  catena-cluster run --chain classify --input @tickets.txt --input-type lines --output labels.jsonl
  catena-cluster run --chain nightly.json --var days=7 --detach`,
		RunE: cli.WithHome(c.run),
	}
	c.flags.RegisterChain(cmd)
	c.flags.RegisterModel(cmd)
	c.flags.RegisterTimeout(cmd)
	cli.RegisterBudget(cmd, &c.flags.Budget)
	c.input.Register(cmd)
	c.input.RegisterType(cmd)
	c.register(cmd)
	c.registerDetach(cmd)
	cmd.Flags().IntVar(&c.inFlight, "in-flight", temporal.DefaultInFlight, "have this `number` of a large map's items under way at once")

	// They are known only so that they can be explained.
	c.flags.RegisterPolicy(cmd)
	for _, name := range []string{"policy", "edits", "auto", "sandbox"} {
		cmd.Flags().Lookup(name).Hidden = true
	}
	return cmd
}

func (c *runCommand) run(cmd *cobra.Command, words []string, home *session.Home) error {
	submission, err := c.submission(cmd, words, home)
	if err != nil {
		return err
	}
	c.console.Result = submission.Graph.OutputForm()
	return c.with(func(cmd *cobra.Command, _ []string, cluster *temporal.Client) error {
		run, err := cluster.Submit(cmd.Context(), submission)
		switch {
		case errors.Is(err, temporal.ErrTooLarge):
			return cli.Usagef("the input: %w", err)
		case err != nil:
			return err
		case c.detach:
			_, err := fmt.Fprintln(cmd.OutOrStdout(), run.ID)
			return err
		}
		return c.follow(cmd.Context(), run)
	})(cmd, words)
}

// submission checks all that can be checked without the server.
func (c *runCommand) submission(cmd *cobra.Command, words []string, home *session.Home) (s temporal.Submission, _ error) {
	switch {
	case c.flags.Auto || c.flags.Policy != "":
		return s, cli.Usagef("on a cluster the workers' policy decides: give --auto and --policy to `catena-cluster worker`")
	case c.flags.Edits:
		return s, cli.Usagef("on a cluster the workers' policy decides: give --edits to `catena-cluster worker`")
	case c.flags.Sandbox:
		return s, cli.Usagef("on a cluster the workers run the commands: give --sandbox to `catena-cluster worker`")
	case c.inFlight < 1 || c.inFlight > temporal.MaxInFlight:
		return s, cli.Usagef("--in-flight takes a number from 1 to %d", temporal.MaxInFlight)
	}
	opts, err := c.flags.Options(config.ForRun)
	if err != nil {
		return s, err
	}
	if c.input.IsText() {
		if words, err = withoutCommand(home, opts, words); err != nil {
			return s, err
		}
	}
	s = temporal.Submission{
		Model: worker.ModelChoice{Provider: opts.Provider, Model: opts.Model, Context: opts.Context}, InFlight: c.inFlight, Timeout: opts.Timeout,
		Budget: opts.Budget,
	}
	graph, warnings, err := home.LoadChain(opts.Chain, opts.Purpose, opts.Dir)
	if err != nil {
		return s, err
	}
	s.Graph = graph
	for _, warning := range warnings {
		cmd.PrintErrln(chat.Printable(fmt.Sprintf("%s: warning: %s", warning.Pos, warning.Message)))
	}
	for _, v := range graph.Vars {
		if _, given := opts.Vars[v.Name]; given && v.Secret {
			return s, temporal.SecretGivenError(v)
		}
	}
	if s.Vars, err = cli.ReadVars(s.Graph, opts.Vars); err != nil {
		return s, err
	}
	if s.Input, err = c.input.Read(words, s.Graph, opts.Chain != ""); err != nil {
		return s, err
	}
	s.Origin = c.input.Origin()
	return s, c.output.Spare(s.Origin, s.Graph)
}

// withoutCommand gives the words that are the input. It refuses those that "catena run" would take for a slash command.
func withoutCommand(home *session.Home, opts session.Options, words []string) ([]string, error) {
	command, input := home.ReadRunCommand(opts, words)
	if command.Typed == "" {
		return input, nil
	}
	name := strings.Fields(command.Typed)[0]
	instead := "use `catena run`"
	if command.Chain != "" {
		instead = "use --chain " + command.Chain
	}
	return nil, cli.Usagef("a slash command does not run on a cluster: for %s %s, or write /%[1]s to send the text", name, instead)
}

func newResumeCommand(s *server) *cobra.Command {
	f := following{server: s}
	var failed bool
	var budget chains.Budget
	cmd := &cobra.Command{
		Use:   "resume ID",
		Short: "Follow a run again, or print the result of one that has ended",
		Example: `  catena-cluster resume ID
  catena-cluster resume ID --failed --output labels.jsonl`,
		Args: cobra.ExactArgs(1),
		RunE: s.withRun(func(cmd *cobra.Command, run *temporal.Run) error {
			if err := f.spareInputOf(cmd.Context(), run); err != nil {
				return err
			}
			if failed || budget != (chains.Budget{}) { // a run that has spent its budget has ended
				second, err := run.RedoFailed(cmd.Context(), budget)
				if err != nil {
					return err
				}
				cmd.PrintErrf("The second try of %s is the run %s.\n", run.ID, second.ID)
				return f.follow(cmd.Context(), second)
			}
			if err := run.Retry(cmd.Context()); err != nil {
				return err
			}
			return f.follow(cmd.Context(), run)
		}),
	}
	f.register(cmd)
	cli.RegisterBudget(cmd, &budget)
	cmd.Flags().BoolVar(&failed, "failed", false, "of a run that has ended, do again what failed or was not reached, as a new run")
	return cmd
}
