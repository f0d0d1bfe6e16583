package chat

import (
	"slices"
	"testing"

	"github.com/catena/catena/engine/tools"
)

func TestABackgroundCommandSaysWhetherItStillRuns(t *testing.T) {
	for last, command := range map[string]tools.CommandResult{
		"still running as job 2": {Stdout: "up\n", Job: 2, Running: true, Success: true},
		"exit code 3":            {Stdout: "up\n", Job: 2, ExitCode: 3},
	} {
		if got := summarizeCommand(command); !slices.Equal(got, []string{"up", last}) {
			t.Errorf("got %q, want it to end with %q", got, last)
		}
	}
}
