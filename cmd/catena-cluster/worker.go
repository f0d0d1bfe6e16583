package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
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

type workerCommand struct {
	*server
	flags   cli.RunFlags
	limits  temporal.Limits
	secrets []string
}

func newWorkerCommand(s *server) *cobra.Command {
	c := workerCommand{server: s}
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Work on the queue's runs until stopped",
		Long: `Work on the queue's runs, with this home's models, keys, hooks and MCP servers,
and this folder's files. The worker's policy decides which calls run. It reads
its settings once, as it starts.

Ctrl-C or SIGTERM gives the calls under way 30 seconds to finish.`,
		Example: `  catena-cluster worker
  catena-cluster worker --policy readonly --concurrency 32 --model-rate 10`,
		Args: cobra.NoArgs,
		RunE: cli.WithHome(c.run),
	}
	c.flags.RegisterPolicy(cmd)
	c.flags.RegisterModel(cmd)
	cmd.Flags().IntVar(&c.limits.Concurrency, "concurrency", 8, "make this `number` of model calls at once, and as many tool calls")
	cmd.Flags().Float64Var(&c.limits.ModelRate, "model-rate", 0, "the most model calls a `second` on the whole queue; give every worker the same")
	cmd.Flags().StringSliceVar(&c.secrets, "secret", nil, "let runs use the environment variable of this `name` as a secret variable; may be repeated")
	return cmd
}

func (c *workerCommand) run(cmd *cobra.Command, _ []string, home *session.Home) error {
	if c.limits.Concurrency < 1 || !(c.limits.ModelRate >= 0) {
		return cli.Usagef("--concurrency must be 1 or more, and --model-rate cannot be negative")
	}
	opts, err := c.flags.Options(config.ForRun)
	if err != nil {
		return err
	}
	queue, key := c.queueName(), c.apiKey()
	cluster, err := c.dial(cmd.Context(), slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	if err != nil {
		return err
	}
	defer cluster.Close()
	if err := forgetServer(); err != nil {
		return err
	}
	effects, warnings, err := worker.New(home.Config(), worker.Options{
		Dir: opts.Dir, Policy: opts.Policy, Edits: opts.Edits, Auto: opts.Auto, Sandbox: opts.Sandbox, Keys: []string{key}, Secrets: c.secrets,
		Model: worker.ModelChoice{Provider: opts.Provider, Model: opts.Model, Context: opts.Context},
	})
	if err != nil {
		return err
	}
	defer effects.Close()
	for _, warning := range warnings {
		cmd.PrintErrln(chat.Printable(warning.String()))
	}
	cli.NoteSkipped(cmd, home.Config(), opts.Dir, "")
	warnOfNoModel(cmd, effects)

	ctx, stop := cli.UntilTerminated(cmd.Context())
	defer stop()
	ctx, stopInterrupts := signal.NotifyContext(ctx, os.Interrupt)
	defer stopInterrupts()
	context.AfterFunc(ctx, stopInterrupts) // a second Ctrl-C kills
	return cluster.Work(ctx, effects, c.limits, func() {
		cmd.PrintErrln(chat.PrintableLine("Working on the queue " + queue + ", in " + opts.Dir))
	})
}

// warnOfNoModel speaks up before the worker fails its share of a batch. It may still serve runs that name their own.
func warnOfNoModel(cmd *cobra.Command, effects *worker.Worker) {
	_, notices, err := effects.Setting(cmd.Context(), worker.ModelChoice{}, chains.NeedModel)
	if err != nil {
		notices = append(notices, "warning: "+err.Error()+"\nThen start this worker again.")
	}
	for _, notice := range notices {
		cmd.PrintErrln(chat.Printable(notice))
	}
}

// forgetServer keeps Temporal's variables from commands, which could print its key or answer their own approvals.
func forgetServer() error {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "TEMPORAL_") {
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}
	return nil
}
