//go:build unix

package shell

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/tools"
)

func TestATaskGetsACommandsTrueOutputOrAnError(t *testing.T) {
	const latin1 = `"command": "printf 'caf\\351'`
	byTask := func(args string) tools.Call { return tools.Call{Args: []byte(args)} }
	for _, args := range []string{`{` + latin1 + `"}`, `{` + latin1 + `x", "background": true}`} {
		if _, err := (tool{}).Run(t.Context(), withJobs(t, newEnv(t)), byTask(args)); err == nil || !strings.Contains(err.Error(), "not UTF-8") {
			t.Errorf("%s: %v", args, err)
		}
	}
	for _, args := range []string{`{` + latin1 + `", "escape_bytes": true}`, `{` + latin1 + ` >&2"}`} {
		if got, err := run(t.Context(), t, newEnv(t), byTask(args)); err != nil || got.Stdout+got.Stderr != `caf\xe9` {
			t.Errorf("%s: %+v, %v", args, got, err)
		}
	}
	if got, err := run(t.Context(), t, newEnv(t), byModel(`{`+latin1+`"}`)); err != nil || got.Stdout != "caf\uFFFD" {
		t.Errorf("for a model: %+v, %v", got, err)
	}
}
