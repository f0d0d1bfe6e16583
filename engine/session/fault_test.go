package session_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// busyModel has a turn read, search, ask, run a command, and do the same in a sub-agent.
func busyModel(q request) reply {
	if q.hasResult() || q.prompt() == "hello" {
		return reply{text: "fine"}
	}
	calls := [][2]string{
		{"local_fs_read_file", `{"path":"a.txt"}`}, {"local_fs_grep", `{"pattern":"A"}`},
		{"local_shell_local_shell", `{"command":"echo ran | tee -a log"}`},
	}
	if q.prompt() == "work" {
		calls = append(calls[2:], [2]string{"agent_dispatch_agent", `{"prompt":"help"}`})
	}
	return reply{text: "on it", calls: calls}
}

// atEveryEvent runs a turn once for each of its events, and strikes as that one is shown.
// No goroutine may outlast the turn, and the session must then take another.
func atEveryEvent(t *testing.T, strike func(cancel func()), check func(*rig, session.Result, error)) {
	r := newRig(t, busyModel)
	r.write("a.txt", "A")
	struckAt := map[string]bool{}
	for n := 1; ; n++ {
		ctx, cancel := context.WithCancel(t.Context())
		left, struck := 0, ""
		s, home := r.open("", session.Options{Ask: answering(true, new([]engine.Question)), Show: func(record session.Record) {
			if left--; left == 0 {
				struck = record.Event.Type()
				strike(cancel)
			}
		}})
		r.say(s, "hello")
		lasting := []goleak.Option{
			goleak.IgnoreCurrent(),
			goleak.IgnoreAnyFunction("github.com/catena/catena/engine/internal/toolsets/shell.awaitGuard"),
			// The ends of a kept-alive connection.
			goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"),
			goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"),
			goleak.IgnoreAnyFunction("net/http.(*conn).serve"),
		}
		left = n
		result, err := s.Prompt(ctx, engine.Prompt{{Text: "work"}})
		if left = 0; struck == "" {
			cancel()
			r.check(err)
			break
		}
		struckAt[struck] = true
		t.Run(fmt.Sprint(n, " ", struck), func(t *testing.T) {
			goleak.VerifyNone(t, lasting...)
			r.T = t
			check(r, result, err)
			wantText(t, r.say(s, "hello").Text, "fine")
			r.check(home.Close())
		})
		r.T = t
		cancel()
	}
	for _, stage := range []string{"run_started", "text_delta", "asked", "call_started", "output_delta", "run_ended"} {
		if !struckAt[stage] {
			t.Errorf("the turn had no %s", stage)
		}
	}
}

func TestFaultCancelAtAnyEventEndsTheTurnAndClosesItsCalls(t *testing.T) {
	cancelled := 0
	atEveryEvent(t, func(cancel func()) { cancel() }, func(r *rig, result session.Result, err error) {
		switch {
		case result.Outcome == engine.Cancelled && errors.Is(err, context.Canceled):
			cancelled++
		case result.Outcome != engine.Done || result.Text != "fine": // the cancel may come too late
			r.Errorf("the turn ended as %s with %q: %v", result.Outcome, result.Text, err)
		}
		for _, started := range eventsOf[engine.CallStarted](r) {
			if !slices.ContainsFunc(eventsOf[engine.CallEnded](r), func(e engine.CallEnded) bool { return e.At == started.At }) {
				r.Errorf("the call at %s never ended", started.At)
			}
		}
		r.events = nil
	})
	if cancelled == 0 {
		t.Error("no turn was cancelled")
	}
}

func TestFaultPanicAtAnyEventFailsOnlyItsTurn(t *testing.T) {
	atEveryEvent(t, func(func()) { panic("a bug") }, func(r *rig, result session.Result, err error) {
		r.wantError(err, "internal error", "a bug", "fault_test.go")
		wantText(r.T, string(result.Outcome), string(engine.Failed))
	})
}

func TestFaultPanicInACommandFailsOnlyItsTurn(t *testing.T) {
	r := newRig(t, busyModel)
	bug := session.Command{Name: "bug", Run: func(context.Context, *session.Session, string) (string, error) { panic("a bug") }}
	s, _ := r.open("", session.Options{Commands: []session.Command{bug}})
	_, err := s.Prompt(t.Context(), engine.Prompt{{Text: "/bug"}})
	r.wantError(err, "internal error", "a bug")
	wantText(t, r.say(s, "hello").Text, "fine")
}

// SQLite checks the structure of a page, and not the text in it.
func TestFaultDamageInsideARowIsNotPassedOver(t *testing.T) {
	for name, damage := range map[string]string{
		"a record's type": `UPDATE entries SET records = replace(records, 'replied ', 'reqlied ')`,
		"a record's end":  `UPDATE entries SET records = replace(records, char(10) || 'run_ended', char(0) || 'run_ended')`,
		"a chain's text":  `UPDATE blobs SET data = replace(data, 'first', 'worst')`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, func(q request) reply {
				if strings.Contains(q.last(), "fine") {
					return reply{status: 400, text: "not today"}
				}
				return reply{text: "fine"}
			})
			s, home := r.open("", session.Options{Chain: r.write("c.json", `{"tasks": [
				{"id": "a", "handler": "prompt_to_string", "prompt_template": "hello", "next": "b"},
				{"id": "b", "handler": "prompt_to_string", "prompt_template": "first {{.a}}"}]}`)})
			_, err := s.Prompt(t.Context(), engine.Prompt{{Text: "go"}})
			r.wantError(err, "not today")
			r.check(home.Close())
			r.exec(damage)
			s, _ = r.open(s.ID(), session.Options{})
			if strings.Contains(damage, "blobs") {
				_, err = s.Resume(t.Context())
			} else {
				_, err = s.Prompt(t.Context(), engine.Prompt{{Text: "go"}})
			}
			r.wantError(err, "local.db", "restore the file from a backup")
		})
	}
}
