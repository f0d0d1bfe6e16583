//go:build unix

package main

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/catena/catena/cmd/internal/stress"
	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

// A stage takes a turn to a point where it would wait for ever. It may return a wait for what must then end.
type stage func(t *testing.T, s *sandbox) (th acptest.Thread, turn int, awaitGone func())

func (s *sandbox) startTurn(reply mockmodel.Reply, offers string, ignored ...string) (acptest.Thread, int) {
	s.Model.Script(reply)
	e := s.openEditor(offers, "--auto")
	for _, method := range ignored {
		e.Ignored.Store(method, true)
	}
	s.write("a.txt", "a")
	th := e.NewThread()
	return th, th.Start("go")
}

func unanswered(reply mockmodel.Reply, method string, alsoIgnored ...string) stage {
	return func(_ *testing.T, s *sandbox) (acptest.Thread, int, func()) {
		th, turn := s.startTurn(reply, acptest.OffersTools, append(alsoIgnored, method)...)
		th.AwaitCall(method)
		return th, turn, nil
	}
}

var stages = []struct {
	name  string
	reach stage
}{
	{"a look-up of the model", func(t *testing.T, s *sandbox) (acptest.Thread, int, func()) {
		silent := httptest.NewServer(stallAfter(0, ""))
		t.Cleanup(silent.Close)
		s.mustRun("backend", "add", "silent", "--type", "openai", "--url", silent.URL)
		th := s.openEditor(acptest.OffersNothing, "-m", "silent/m").NewThread()
		turn := th.Start("go")
		eventually(t, "the turn's start", func() bool { return len(s.ids("runs", "list")) > 0 })
		return th, turn, nil
	}},
	{"the first token", func(t *testing.T, s *sandbox) (acptest.Thread, int, func()) {
		th, turn := s.startTurn(mockmodel.Reply{Hold: true}, acptest.OffersNothing)
		must(t, s.Model.WaitRequests(t.Context(), 1))
		return th, turn, nil
	}},
	{"a retry", func(t *testing.T, s *sandbox) (acptest.Thread, int, func()) {
		s.mustRun("backend", "add", "busy", "--type", "openai", "--url", serveFault(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "59")
			http.Error(w, "come back later", http.StatusServiceUnavailable)
		}))
		th := s.openEditor(acptest.OffersNothing, "-m", "busy/m").NewThread()
		turn := th.Start("go")
		th.AwaitText("come back later")
		return th, turn, nil
	}},
	{"a sub-agent's command", func(_ *testing.T, s *sandbox) (acptest.Thread, int, func()) {
		s.Model.Script(mockmodel.Use("dispatch_agent", `{"prompt": "work"}`), endless)
		th := s.openEditor(acptest.OffersNothing, "--auto").NewThread()
		turn := th.Start("go")
		return th, turn, s.awaitChild()
	}},
	{"a command that ignores signals", func(_ *testing.T, s *sandbox) (acptest.Thread, int, func()) {
		th, turn := s.startTurn(shell("trap '' TERM; sleep 300 & echo $! > pid; wait"), acptest.OffersNothing)
		return th, turn, s.awaitChild()
	}},
	{"a permission", func(_ *testing.T, s *sandbox) (acptest.Thread, int, func()) {
		s.Model.Script(writing("b.txt", "b"))
		th := s.openEditor(acptest.OffersNothing).NewThread()
		turn := th.Start("go")
		th.AwaitCall("session/request_permission")
		return th, turn, nil
	}},
	{"a read", unanswered(reading("a.txt"), "fs/read_text_file")},
	{"a write", unanswered(writing("b.txt", "b"), "fs/write_text_file")},
	{"a new terminal", unanswered(shell("true"), "terminal/create")},
	{"a terminal's end", unanswered(shell("true"), "terminal/wait_for_exit", "terminal/kill", "terminal/output", "terminal/release")},
}

func TestFaultEditorEndsATurnAtEveryStageAndNothingIsLeft(t *testing.T) {
	t.Parallel()
	endings := []struct {
		name string
		end  func(s *sandbox, th acptest.Thread, turn int)
	}{
		{"vanishes", func(s *sandbox, th acptest.Thread, _ int) {
			must(s.t, th.Stdout.Close())
			th.HangUp()
		}},
		{"cancels", func(s *sandbox, th acptest.Thread, turn int) {
			th.SendRaw(th.Cancellation())
			th.Ends(turn, "cancelled")
			th.Succeed("session/set_config_option", object{"sessionId": th.ID, "configId": "model", "value": "mock/" + mockmodel.Model})
			th.EndsCancelled(turn)
			s.Model.Script(done)
			wantEqual(s.t, "the next answer", th.Say("again").Answer, "Done.")
			th.HangUp()
		}},
		{"closes the thread", func(_ *sandbox, th acptest.Thread, turn int) {
			th.Succeed("session/close", object{"sessionId": th.ID})
			th.Ends(turn, "cancelled")
			th.HangUp()
		}},
	}
	for i, stage := range stages {
		for n := range stress.Size(1, len(endings)) {
			ending := endings[(i+n)%len(endings)]
			t.Run(ending.name+" at "+stage.name, func(t *testing.T) {
				t.Parallel()
				s := newSandbox(t).watchingLeaks()
				th, turn, awaitGone := stage.reach(t, s)
				if ending.end(s, th, turn); awaitGone != nil {
					awaitGone()
				}
				s.run("", "runs", "list").expect(t, 0, "cancelled")
			})
		}
	}
}

func TestFaultEditorThatStopsReadingDoesNotKeepTheProcess(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Reply{Text: slices.Repeat([]string{strings.Repeat("x", 2000)}, 500), Hold: true})
	th := s.openEditor(acptest.OffersNothing).NewThread()
	th.Reading.Lock()
	defer th.Reading.Unlock()
	th.Start("go")
	must(t, s.Model.WaitRequests(t.Context(), 1))
	time.Sleep(200 * time.Millisecond) // for the pipe to fill; the test passes without
	must(t, syscall.Kill(th.Pid, syscall.SIGTERM))
	eventually(t, "the agent's exit", func() bool { return acptest.HasEnded(th.Pid) })
	s.run("", "runs", "list").expect(t, 0, "cancelled")
}
