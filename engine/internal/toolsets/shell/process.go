package shell

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

// grace is how long a command may take to stop when told to, and how long a
// background child may hold the output open after the command has ended.
const grace = 500 * time.Millisecond

// unattended keeps a command from waiting for a person. Each program's own
// variable is set too, since it outranks that program's configuration. The editor
// leaves its file as it is, so a merge keeps its message and an empty commit message fails.
var unattended = []string{
	"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true", "GH_EDITOR=true", "HGEDITOR=true", "KUBE_EDITOR=true",
	"PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "MANPAGER=cat", "SYSTEMD_PAGER=cat", "AWS_PAGER=cat",
}

// program returns the words that start the command.
func (c *command) program() []string {
	if c.words != nil {
		return c.words
	}
	return []string{findShell(), "-c", "--", c.script}
}

func newProcess(ctx context.Context, words, variables, without []string, dir, stdin string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, findProgram(words[0], variables), words[1:]...)
	cmd.Args[0] = words[0]
	cmd.Dir, cmd.WaitDelay = dir, grace
	cmd.Env = environment(dir, variables, without)
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	isolate(cmd)
	return cmd
}

// findProgram looks on a PATH that the variables replace, since os/exec knows only Catena's own.
func findProgram(name string, variables []string) string {
	folders, replaced := toolkit.SearchPath(variables)
	if !replaced || isPath(name) {
		return name
	}
	for _, folder := range folders {
		if found, err := exec.LookPath(filepath.Join(folder, name)); err == nil && filepath.IsAbs(folder) {
			return found
		}
	}
	return name
}

// environment gives a command's variables. Of two with one name the later counts.
func environment(dir string, variables, without []string) []string {
	inherited := slices.DeleteFunc(append((&exec.Cmd{Dir: dir}).Environ(), variables...), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.ContainsFunc(without, func(secret string) bool { return strings.EqualFold(secret, name) }) // as Windows does
	})
	return append(inherited, unattended...)
}

func (c *command) notStarted(err error) error {
	if c.words != nil && strings.Contains(c.words[0], " ") {
		err = fmt.Errorf("%w; with args, command is a program alone: leave args out to run a line", err)
	}
	return fmt.Errorf("the command did not start: %w", err)
}

func (c *command) runProcess(ctx context.Context, env *tools.Env, out *output) (tools.Exit, error) {
	cmd := newProcess(ctx, c.program(), env.Variables, env.SecretNames, c.dir, c.stdin)
	cmd.Stdout, cmd.Stderr = &out.stdout, &out.stderr
	release, err := startGuarded(cmd)
	if err != nil {
		return tools.Exit{}, c.notStarted(err)
	}
	defer release()
	err = cmd.Wait()
	if cmd.ProcessState == nil {
		return tools.Exit{}, err
	}
	exit := tools.Exit{Code: cmd.ProcessState.ExitCode(), Signal: signalName(cmd.ProcessState)}
	if ctx.Err() != nil {
		killRest(cmd)
		return exit, ctx.Err()
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		_, _ = fmt.Fprintln(&out.stderr, "[A background process is still running. Its output is no longer read: send it to a file, or start it with background: true.]")
	}
	return exit, nil
}

func findShell() string {
	if path, err := exec.LookPath("bash"); err == nil {
		return path
	}
	return "sh"
}
