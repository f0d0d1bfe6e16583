//go:build unix

package temporal

import (
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/testsuite"

	"github.com/catena/catena/engine"
)

func TestACommandKilledWithItsWorkerIsPutToAPerson(t *testing.T) {
	r := newRig(t)
	r.prepare = func(env *testsuite.TestWorkflowEnvironment) {
		stopping := r.worker()
		stopping.Stopping()
		env.RegisterActivityWithOptions(carryOut(activities{worker: stopping}.call), activity.RegisterOptions{Name: callActivity, DisableAlreadyRegisteredCheck: true})
		r.answerAfter(env, time.Hour, engine.UnknownOutcome, engine.Answer{Approved: true})
	}
	ended := r.runText(`{"tasks": [{"id": "build", "handler": "tools", "tools": {"name": "local_shell",
		"args": {"command": "echo x >> marks; [ -e again ] || { touch again; kill $$; }"}}}]}`)
	if ended.Outcome != engine.Done || r.marks() != "x\nx\n" {
		t.Errorf("%s: %s; the marks are %q", ended.Outcome, ended.Error, r.marks())
	}
}
