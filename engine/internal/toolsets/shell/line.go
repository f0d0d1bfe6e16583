package shell

import (
	"context"
	"os/exec"
)

// Line makes the process for a shell line that the user wrote, as the tool would run it, for [Supervise] to start.
// Its environment lacks the named variables.
func Line(ctx context.Context, script, dir string, without []string) *exec.Cmd {
	return newProcess(ctx, (&command{script: script}).program(), nil, without, dir, "")
}
