package temporal

import (
	"os"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/testsuite"

	"github.com/catena/catena/engine"
)

const saving = `{"tasks": [{"id": "save", "handler": "tools",
	"tools": {"name": "local_fs", "tool_name": "write_file", "args": {"path": "marks", "content": "new"}}}]}`

func TestAnApprovalDoesNotCoverLaterEdits(t *testing.T) {
	for later, want := range map[string]string{"old": "new", "mine": "mine"} {
		r := newRig(t)
		r.opts.Auto = false
		r.write("marks", "old")
		r.prepare = func(env *testsuite.TestWorkflowEnvironment) {
			env.RegisterDelayedCallback(func() { r.write("marks", later) }, time.Minute)
			r.answerAfter(env, time.Hour, engine.Approval, engine.Answer{Approved: true})
		}
		if ended := r.runText(saving); r.marks() != want || strings.Contains(ended.Error, "has changed since") != (later == "mine") {
			t.Errorf("%s: %s; the file holds %q", ended.Outcome, ended.Error, r.marks())
		}
	}
}

func TestAVeryLargeFileIsPutToAPersonEvenUnderAuto(t *testing.T) {
	r := newRig(t)
	path := r.write("marks", strings.Repeat("filler\n", 9<<20/7))
	r.prepare = func(env *testsuite.TestWorkflowEnvironment) {
		r.answerAfter(env, time.Hour, engine.Approval, engine.Answer{})
	}
	ended := r.runText(saving)
	if info, err := os.Stat(path); err != nil || info.Size() < 8<<20 || !strings.Contains(ended.Error, "rejected") {
		t.Errorf("%s: %s; %v", ended.Outcome, ended.Error, err)
	}
}
