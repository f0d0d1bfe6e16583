package cli

import (
	"context"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/frontends/chat"
)

// RegisterConsole adds the flags that say how a run is shown.
func RegisterConsole(cmd *cobra.Command, opts *chat.Options) {
	flags := cmd.Flags()
	flags.BoolVar(&opts.Steps, "steps", false, "list each step and tool call on stderr")
	flags.BoolVar(&opts.Thinking, "think", false, "show thinking even if stderr is not a terminal")

	// Contenox's scripts pass these. The shell tool is always there, under the policy.
	flags.BoolVar(&opts.Steps, "trace", false, "")
	flags.Bool("shell", true, "")
	flags.Lookup("trace").Hidden, flags.Lookup("shell").Hidden = true, true

	cmd.PreRunE = func(*cobra.Command, []string) error {
		if shell, _ := flags.GetBool("shell"); !shell {
			return Usagef("--shell=false cannot take the shell away: deny local_shell in a policy and pass it with --policy")
		}
		if flags.Changed("data-dir") {
			home, err := config.FindHome()
			if err != nil {
				return err
			}
			opts.HomeFlags = " --data-dir " + ShellWord(home.Dir)
		}
		return nil
	}
}

// ShellWord quotes a path for a command that the user will paste.
func ShellWord(path string) string {
	quoted, _ := syntax.Quote(path, syntax.LangBash) // only a NUL fails, and no path has one
	return quoted
}

// UntilTerminated ends a context when the process is told to stop or loses its
// terminal, so that a run can stop the commands that it started.
func UntilTerminated(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)        // a second signal kills
	if signal.Ignored(syscall.SIGHUP) { // as under nohup
		return ctx, stop
	}
	ctx, stopHangUp := signal.NotifyContext(ctx, syscall.SIGHUP)
	return ctx, func() { stopHangUp(); stop() }
}
