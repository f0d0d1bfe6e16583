package main

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/mcp"
)

type mcpServeCommand struct{ flags cli.RunFlags }

func newMCPServeCommand() *cobra.Command {
	var c mcpServeCommand
	cmd := &cobra.Command{
		Use:   "serve CHAIN...",
		Short: "Offer chains as tools to another agent",
		Long: `Offer each chain, by name or path, as an MCP tool on stdin and stdout. The other
agent starts this command. A chain's variables are its tool's arguments, beside
an optional "input". One that is set with --var is fixed, and is no argument.

Approvals and questions go to the client as forms. If it cannot show them, the
run is suspended and the result says how to answer.`,
		Example: `  catena mcp serve repo-report
  catena mcp serve review ./triage.json --policy strict --timeout 10m`,
		RunE: cli.WithHome(c.run),
	}
	c.flags.Register(cmd)
	c.flags.RegisterTimeout(cmd)
	return cmd
}

func (c *mcpServeCommand) run(cmd *cobra.Command, names []string, home *session.Home) error {
	if c.flags.Chain != "" {
		names = append(names, c.flags.Chain)
	}
	if len(names) == 0 {
		return cli.Usagef("name the chains to offer, as in: catena mcp serve repo-report")
	}
	shared, err := c.flags.Options(config.ForRun)
	if err != nil {
		return err
	}
	opts := mcp.Options{Chains: names, Session: shared, Version: cmd.Root().Version, Logger: slog.New(slog.NewTextHandler(os.Stderr, nil))}
	if os.Getenv("CATENA_HOME") != "" { // a client's settings set it, which the user's shell does not read
		opts.HomeFlags = " --data-dir " + cli.ShellWord(home.Config().Dir)
	}
	server, err := mcp.NewServer(home, opts)
	if err != nil {
		return err
	}
	if err := home.CheckPolicy(shared); err != nil {
		return err
	}
	// Left alone, a write to a client that has gone would kill the process and orphan its commands.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := cli.UntilTerminated(cmd.Context())
	defer stop()
	ctx, stopInterrupt := signal.NotifyContext(ctx, os.Interrupt)
	defer stopInterrupt()
	return server.Serve(ctx, os.Stdin, os.Stdout)
}
