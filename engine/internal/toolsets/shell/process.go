package shell

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/catena/catena/engine/tools"
)

// grace is how long a command may take to stop when told to, and how long a
// background child may hold the output open after the command has ended.
const grace = 500 * time.Millisecond

func (c *command) runProcess(ctx context.Context, out *output) (tools.Exit, error) {
	words := c.words
	if words == nil {
		words = []string{findShell(), "-c", "--", c.line}
	}
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.dir, &out.stdout, &out.stderr, grace
	if c.stdin != "" {
		cmd.Stdin = strings.NewReader(c.stdin)
	}
	isolate(cmd)
	if err := cmd.Start(); err != nil {
		if c.words != nil && strings.Contains(words[0], " ") {
			err = fmt.Errorf("%w; with args, command is a program alone: leave args out to run a line", err)
		}
		return tools.Exit{}, fmt.Errorf("the command did not start: %w", err)
	}
	err := cmd.Wait()
	if cmd.ProcessState == nil {
		return tools.Exit{}, err
	}
	exit := tools.Exit{Code: cmd.ProcessState.ExitCode(), Signal: signalName(cmd.ProcessState)}
	if ctx.Err() != nil {
		killRest(cmd)
		return exit, ctx.Err()
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		_, _ = fmt.Fprintln(&out.stderr, "[A background process is still running. Its output is no longer read: send it to a file.]")
	}
	return exit, nil
}

func findShell() string {
	if path, err := exec.LookPath("bash"); err == nil {
		return path
	}
	return "sh"
}
