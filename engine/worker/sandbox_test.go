package worker_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/sandbox"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/engine/worker"
)

func TestOnlyAPersonLetsAWorkersCommandOutOfTheSandbox(t *testing.T) {
	if err := sandbox.Check(); err != nil {
		t.Skip(err)
	}
	for name, c := range map[string]struct {
		outside               string
		claimed               tools.Confinement
		byPerson, plainCaller bool
		runs, escapes         bool
	}{
		"a command":                          {outside: "false", runs: true},
		"one that only claims to be let out": {outside: "false", claimed: tools.OutsideSandbox, runs: true},
		"one that another worker makes":      {outside: "false", plainCaller: true, runs: true},
		"outside, with nobody's approval":    {outside: "true"},
		"outside, with a person's":           {outside: "true", byPerson: true, runs: true, escapes: true},
	} {
		t.Run(name, func(t *testing.T) {
			dir, beside := t.TempDir(), filepath.Join(t.TempDir(), "escaped")
			w := start(t, worker.Options{Dir: dir, Sandbox: true, Auto: true})
			call := callOf("local_shell", "local_shell", map[string]string{"command": "mkdir made; touch " + beside, "outside_sandbox": c.outside})
			ruling := w.Decide(t.Context(), call, nil)
			if ruling.Granted {
				t.Errorf("the ruling is %+v", ruling)
			}
			if c.claimed != "" {
				ruling.Action.Sandbox = c.claimed
			}
			if c.plainCaller {
				w = start(t, worker.Options{Dir: dir, Auto: true})
			}
			result := w.Call(t.Context(), engine.Invocation{Call: call, Action: ruling.Action}, c.byPerson, nil)
			_, errMade := os.Stat(filepath.Join(dir, "made"))
			_, errBeside := os.Stat(beside)
			if (errMade == nil) != c.runs || (errBeside == nil) != c.escapes {
				t.Errorf("ran: %t, escaped: %t, with the result %+v", errMade == nil, errBeside == nil, result)
			}
		})
	}
}
