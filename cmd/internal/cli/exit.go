// Package cli holds what Catena's programs share: the flags of a run, reading
// its input, listings, and turning an error into a message and an exit code.
package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/frontends/chat"
	"github.com/catena/catena/schemas"
)

// The exit codes.
const (
	ExitDone        = 0
	ExitFailed      = 1
	ExitUsage       = 2
	ExitWaiting     = 3
	ExitIncomplete  = 4
	ExitInterrupted = 130
)

// Reported ends a command that has already said what was wrong, with this exit code.
type Reported int

func (r Reported) Error() string { return fmt.Sprintf("exit code %d", int(r)) }

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Usagef makes an error in what the user gave, which exits with [ExitUsage].
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Execute runs the command line, reports any error and returns the exit code.
func Execute(root *cobra.Command) int {
	root.SilenceErrors, root.SilenceUsage = true, true
	accepted := false
	onAccept(root, func() { accepted = true })
	cmd, err := root.ExecuteC()
	if err == nil {
		return ExitDone
	}
	if !accepted {
		err = Usagef("%s\nusage: %s\nRun '%s --help' for more", strings.TrimSpace(err.Error()), cmd.UseLine(), cmd.CommandPath())
	}
	if code, ok := errors.AsType[Reported](err); ok {
		return int(code)
	}
	Report(root.Name(), err)
	return exitCode(err)
}

// onAccept tells when a command's own code starts. Cobra's errors have no type,
// so those that come earlier are known to be about the command line only by this.
func onAccept(cmd *cobra.Command, accept func()) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			accept()
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		onAccept(sub, accept)
	}
}

// Report prints an error on stderr. Diagnostics stand alone, so that editors can follow them.
func Report(program string, err error) {
	if _, ok := errors.AsType[schemas.Diagnostics](err); !ok {
		fmt.Fprint(os.Stderr, program, ": ")
	}
	fmt.Fprintln(os.Stderr, chat.Printable(redact.New(redact.Environment()...).Text(err.Error())))
}

func exitCode(err error) int {
	_, usage := errors.AsType[usageError](err)
	_, badRequest := errors.AsType[config.Refusal](err)
	_, invalid := errors.AsType[schemas.Diagnostics](err)
	_, midRun := errors.AsType[*engine.Failure](err) // as when a body is given bad variables
	refused := !midRun && (errors.Is(err, chains.ErrVars) || errors.Is(err, engine.ErrBadAnswer))
	switch {
	case engine.ExitCodeOf(err) != 0:
		return engine.ExitCodeOf(err)
	case usage, badRequest, invalid, refused, errors.Is(err, config.ErrNotFound):
		return ExitUsage
	case errors.Is(err, engine.ErrSuspended):
		return ExitWaiting
	case errors.Is(err, chat.ErrIncomplete):
		return ExitIncomplete
	case errors.Is(err, chat.ErrInterrupted):
		return ExitInterrupted
	}
	return ExitFailed
}

// Group makes cmd a command that only holds others. Alone it prints its help;
// with a word that names none of them it is a usage error.
func Group(cmd *cobra.Command, commands ...*cobra.Command) *cobra.Command {
	cmd.AddCommand(commands...)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		var names []string
		for _, sub := range cmd.Commands() {
			if sub.IsAvailableCommand() {
				names = append(names, sub.Name())
			}
		}
		hint := schemas.Suggest(args[0], names)
		if hint == "" {
			hint = "the commands are " + strings.Join(names, ", ")
		}
		return fmt.Errorf("unknown command %q: %s", args[0], hint)
	}
	return cmd
}
