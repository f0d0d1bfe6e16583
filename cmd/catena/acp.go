package main

import (
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/frontends/acp"
	"github.com/catena/catena/frontends/report"
)

type acpFlags struct {
	cli.RunFlags
	permissionMode string
	debug, setup   bool
	logPath        string
}

func newACPCommand() *cobra.Command {
	var f acpFlags
	cmd := &cobra.Command{
		Use:   "acp",
		Short: "Be an editor's agent, over the Agent Client Protocol",
		Long: `Be an editor's agent, over the Agent Client Protocol on stdin and stdout.
The editor starts this command. In Zed's settings:

  "agent_servers": {"Catena": {"type": "custom", "command": "catena", "args": ["acp"]}}`,
		Example: `  catena acp
  catena acp --chain review.json --policy dev
  catena acp --setup`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.serve(cmd) },
	}
	f.Register(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.Auto, "yolo", false, "the same as --auto")
	flags.StringVar(&f.permissionMode, "permission-mode", "ask", "`mode` ask, or edits, auto or sandbox: the same as those flags")
	flags.BoolVar(&f.setup, "setup", false, "run catena setup instead, as an editor does to sign in")
	flags.BoolVar(&f.debug, "debug", false, "log each request and event on stderr")
	flags.StringVar(&f.logPath, "acp-log", "", "append every frame to this `file`, with credentials redacted")
	return cmd
}

func (f *acpFlags) serve(cmd *cobra.Command) error {
	if f.setup {
		return runSetup(cmd, "")
	}
	opts, err := f.options(cmd)
	if err != nil {
		return err
	}
	if f.logPath != "" {
		file, err := openPrivate(f.logPath)
		if err != nil {
			return cli.Usagef("--acp-log: %w", err)
		}
		defer file.Close()
		opts.FrameLog = file
	}
	home, err := session.Open()
	if err != nil {
		return err
	}
	// Left alone, a write to an editor that has gone would kill the process and orphan its commands.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := cli.UntilTerminated(cmd.Context())
	defer stop()
	ctx, stopInterrupt := signal.NotifyContext(ctx, os.Interrupt)
	defer stopInterrupt()
	err = acp.Serve(ctx, home, os.Stdin, os.Stdout, opts)
	return errors.Join(err, home.Close())
}

func (f *acpFlags) options(cmd *cobra.Command) (acp.Options, error) {
	switch {
	case f.permissionMode == "edits" && (f.Auto || f.Sandbox):
		return acp.Options{}, cli.Usagef("--permission-mode edits contradicts --auto, --yolo and --sandbox: give only one")
	case f.permissionMode == "edits":
		f.Edits = true
	case f.permissionMode == "auto":
		f.Auto = true
	case f.permissionMode == "sandbox":
		f.Sandbox = true
	case f.permissionMode != "ask":
		return acp.Options{}, cli.Usagef("--permission-mode is ask, edits, auto or sandbox, not %q", f.permissionMode)
	case f.Auto && cmd.Flags().Changed("permission-mode"):
		return acp.Options{}, cli.Usagef("--permission-mode ask contradicts --auto and --yolo: give only one")
	case f.Edits && cmd.Flags().Changed("permission-mode"):
		return acp.Options{}, cli.Usagef("--permission-mode ask contradicts --edits: give only one")
	case f.Sandbox && cmd.Flags().Changed("permission-mode"):
		return acp.Options{}, cli.Usagef("--permission-mode ask contradicts --sandbox: give only one")
	}
	level := slog.LevelWarn
	if f.debug {
		level = slog.LevelDebug
	}
	shared, err := f.Options(config.ForEditor)
	shared.Commands = []session.Command{report.ShareCommand()}
	return acp.Options{
		Session: shared,
		Version: cmd.Root().Version,
		SignIn:  signIn(),
		Logger:  slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level})),
	}, err
}

// openPrivate opens a file for appending that only its owner can read, even if it was there before.
func openPrivate(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		err = file.Chmod(0o600)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
