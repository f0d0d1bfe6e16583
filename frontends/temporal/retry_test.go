package temporal

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/testsuite"

	"github.com/catena/catena/engine"
)

// again makes a second try, and counts its requests afresh.
func (r *rig) again(first report) report {
	r.Helper()
	j, input, past, err := first.secondTry("first", "second")
	r.check(err)
	r.requests.Store(0)
	return r.runFrom(j, input, past)
}

func mark(text string) string {
	return fmt.Sprintf(`"handler": "tools", "tools": {"name": "local_shell", "args_expr": "{command: 'echo ' + %s + ' >> marks'}"}`, text)
}

func TestASecondTryPaysAndActsOnlyForTheFailedItems(t *testing.T) {
	for name, items := range map[string]int{"in one workflow": 12, "in pages": 104} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.cramped = items <= smallMap
			first := r.runText(fmt.Sprintf(`{"tasks": [
				{"id": "each", "handler": "map", "over": "1..%d", "on_error": "collect", "next": "sum", "run": [
					{"id": "draft", "handler": "prompt_to_string", "prompt_template": "{{date}} {{randInt 0 1000000}} {{.input}}",
					 "transition": {"branches": [{"if": "input <= 6", "goto": "post"}, {"operator": "default"}]}},
					{"id": "post", %s, "next": "rate"},
					{"id": "rate", "handler": "prompt_to_string", "prompt_template": "{{if eq (mod .input 3) 0}}frail{{else}}fine{{end}}"}]},
				{"id": "sum", "handler": "prompt_to_string", "prompt_template": "{{range slice .each 0 6}}{{if kindIs \"string\" .}}+{{else}}-{{end}}{{end}}"}]}`,
				items, mark("string(input)")))
			if first.Text != "re: ++-++-" {
				t.Fatalf("the first try gave %q, %s", first.Text, first.Error)
			}

			stillFailing := r.again(first)
			if stillFailing.Text != first.Text || r.requests.Load() != 2 {
				t.Errorf("with nothing mended: %q after %d requests", stillFailing.Text, r.requests.Load())
			}

			r.mended.Store(true)
			mended := r.again(stillFailing)
			if mended.Text != "re: ++++++" || len(mended.Failures) > 0 || r.requests.Load() != 3 {
				t.Errorf("once mended: %q after %d requests, %s", mended.Text, r.requests.Load(), mended.Error)
			}
			if marks := slices.Sorted(strings.FieldsSeq(r.marks())); strings.Join(marks, "") != "123456" {
				t.Errorf("the commands ran for %v", marks)
			}
			if _, _, _, err := mended.secondTry("second", "third"); err == nil || !strings.Contains(err.Error(), "nothing failed") {
				t.Errorf("a further try: %v", err)
			}
		})
	}
}

func TestItemsThatAnEarlierMapsNewResultsHaveMovedAreNotDoneAgain(t *testing.T) {
	r := newRig(t)
	first := r.runText(`{"tasks": [
		{"id": "gate", "handler": "map", "over": "['frail']", "on_error": "collect", "next": "each", "run": [{"id": "ask", "handler": "prompt_to_string"}]},
		{"id": "each", "handler": "map", "over": "type(tasks.gate[0]) == 'string' ? 0..102 : 1..102", "next": "ends", "run": [
			{"id": "ask", "handler": "prompt_to_string", "prompt_template": "{{.input}}"}]},
		{"id": "ends", "handler": "eval", "expr": "tasks.each[0] + ' ' + tasks.each[1] + ' ' + last(tasks.each)"}]}`)
	r.mended.Store(true)
	if second := r.again(first); second.Text != "re: 0 re: 1 re: 102" || r.requests.Load() != 2 {
		t.Errorf("%q after %d requests, %s", second.Text, r.requests.Load(), second.Error)
	}
}

func TestAnItemThatFailedOnWhatItWasToldIsAskedAfresh(t *testing.T) {
	r := newRig(t)
	first := r.runText(`{"tasks": [{"id": "each", "handler": "map", "over": "['good', 'bad']", "on_error": "collect", "run": [
		{"id": "ask", "handler": "prompt_to_string", "transition": {"branches": [{"operator": "contains", "when": "bad", "goto": "stop"}, {"operator": "default"}]}},
		{"id": "stop", "handler": "raise_error"}]}]}`)
	if r.again(first); r.requests.Load() != 1 {
		t.Errorf("%d requests", r.requests.Load())
	}
}

func TestASecondTryAsksBeforeItRepeatsACallWithOtherArguments(t *testing.T) {
	for approved, want := range map[bool]string{true: "map\nstring\n", false: "map\n"} {
		r := newRig(t)
		first := r.runText(`{"tasks": [
			{"id": "each", "handler": "map", "over": "['frail']", "on_error": "collect", "next": "post", "run": [{"id": "ask", "handler": "prompt_to_string"}]},
			{"id": "post", ` + mark("type(tasks.each[0])") + `}]}`)
		r.mended.Store(true)
		r.prepare = func(env *testsuite.TestWorkflowEnvironment) {
			env.RegisterDelayedCallback(func() {
				if r.marks() != "map\n" {
					t.Errorf("before the answer the marks are %q", r.marks())
				}
				env.UpdateWorkflowNoRejection(answerUpdate, "", t, "default-test-workflow-id-1", engine.Answer{Approved: approved})
			}, time.Hour)
		}
		if r.again(first); r.marks() != want {
			t.Errorf("approved %v: the marks are %q", approved, r.marks())
		}
	}
}

func TestAFailedItemWaitsAnew(t *testing.T) {
	r := newRig(t)
	first := r.runText(`{"tasks": [{"id": "each", "handler": "map", "over": "['frail']", "on_error": "collect", "run": [
		{"id": "pace", "handler": "wait", "duration": "1h", "next": "ask"}, {"id": "ask", "handler": "prompt_to_string"}]}]}`)
	var waited time.Duration
	r.prepare = func(env *testsuite.TestWorkflowEnvironment) {
		env.SetStartTime(time.Now().Add(24 * time.Hour))
		env.SetOnTimerScheduledListener(func(_ string, length time.Duration) { waited += length })
	}
	if r.again(first); waited != time.Hour {
		t.Errorf("the second try waited %v", waited)
	}
}

func TestACallThatIsReusedAfterAFreshChangeIsNamed(t *testing.T) {
	r := newRig(t)
	first := r.runText(`{"tasks": [
		{"id": "each", "handler": "map", "over": "['frail']", "on_error": "collect", "next": "test", "run": [
			{"id": "ask", "handler": "prompt_to_string", "next": "write"}, {"id": "write", ` + mark("'written'") + `}]},
		{"id": "test", ` + mark("'tested'") + `}]}`)
	r.mended.Store(true)
	if feed := string(encode(r.again(first).Feed)); r.marks() != "tested\nwritten\n" || !strings.Contains(feed, "was not run again") {
		t.Errorf("the marks are %q, and the feed is %s", r.marks(), feed)
	}
}
