package temporal

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/testsuite"

	"github.com/catena/catena/engine"
)

func TestAWaitIsATimerThatALimitCutsShort(t *testing.T) {
	r := newRig(t)
	var timers []time.Duration
	r.prepare = func(env *testsuite.TestWorkflowEnvironment) {
		env.SetOnTimerScheduledListener(func(_ string, length time.Duration) { timers = append(timers, length.Round(time.Minute)) })
	}
	got := r.runText(`{"tasks": [{"id": "day", "handler": "wait", "duration": "24h", "next": "cut"},
		{"id": "cut", "handler": "wait", "expr": "7200", "timeout": "1h"}]}`)
	if !strings.Contains(got.Error, "timed out after 1h") || fmt.Sprint(timers) != "[24h0m0s 1h0m0s]" {
		t.Errorf("the timers were %v, and the error %q", timers, got.Error)
	}
}

func TestAWaitGivesWayToAWorkflowThatContinuesAsNew(t *testing.T) {
	r := newRig(t)
	r.cramped = true
	got := r.runText(`{"tasks": [{"id": "both", "handler": "parallel", "run": {
		"slow": [{"id": "pause", "handler": "wait", "duration": "1h", "prompt_template": "late"}],
		"busy": [{"id": "a", "handler": "prompt_to_string", "prompt_template": "x", "next": "b"}, {"id": "b", "handler": "prompt_to_string"}]}}]}`)
	if got.Text != `{"busy":"re: re: x","slow":"late"}` || r.continued == 0 {
		t.Errorf("%q after %d further workflows: %s", got.Text, r.continued, got.Error)
	}
}

func TestAnExitCodeReachesTheClient(t *testing.T) {
	for _, items := range []int{1, smallMap + 1} {
		got := newRig(t).runText(fmt.Sprintf(`{"tasks": [{"id": "each", "handler": "map", "over": "1..%d",
			"run": [{"id": "stop", "handler": "raise_error", "exit_code": 42}]}]}`, items))
		if code := engine.ExitCodeOf(got.err()); code != 42 {
			t.Errorf("with %d items the code is %d: %s", items, code, got.Error)
		}
	}
}
