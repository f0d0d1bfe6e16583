//go:build unix

package shell

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/tools"
)

func TestATaskGetsAllOfStderrOrAnError(t *testing.T) {
	call := tools.Call{Args: []byte(`{"command":"seq 1000 >&2"}`)}
	if got, err := run(t.Context(), t, newEnv(t), call); err != nil || got.Truncated || strings.Count(got.Stderr, "\n") != 1000 {
		t.Errorf("got %+v, %v", got, err)
	}
	call.Limits = []tools.Limits{{"_max_output_bytes": "1000"}}
	if _, err := (tool{}).Run(t.Context(), newEnv(t), call); err == nil || !strings.Contains(err.Error(), "limit of 1000 bytes") {
		t.Errorf("got %v", err)
	}
	call.Configured = true
	if got, err := run(t.Context(), t, newEnv(t), call); err != nil || !got.Truncated {
		t.Errorf("a hook got %+v, %v", got, err)
	}
}
