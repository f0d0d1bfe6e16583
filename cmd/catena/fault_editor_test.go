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
)

// A stage takes a turn to a point where it would wait for ever. It may return a wait for what must then end.
type stage func(t *testing.T) (th thread, turn int, awaitGone func())

func startTurn(t *testing.T, reply mockmodel.Reply, offers string, ignored ...string) (thread, int) {
	e := newSandbox(t, reply).watchingLeaks().openEditor(offers, "--auto")
	for _, method := range ignored {
		e.ignored.Store(method, true)
	}
	e.write("a.txt", "a")
	th := e.newThread()
	return th, th.start("go")
}

func unanswered(reply mockmodel.Reply, method string, alsoIgnored ...string) stage {
	return func(t *testing.T) (thread, int, func()) {
		th, turn := startTurn(t, reply, offersTools, append(alsoIgnored, method)...)
		th.awaitCall(method)
		return th, turn, nil
	}
}

var stages = []struct {
	name  string
	reach stage
}{
	{"a look-up of the model", func(t *testing.T) (thread, int, func()) {
		silent := httptest.NewServer(stallAfter(0, ""))
		t.Cleanup(silent.Close)
		s := newSandbox(t).watchingLeaks()
		s.mustRun("backend", "add", "silent", "--type", "openai", "--url", silent.URL)
		th := s.openEditor(offersNothing, "-m", "silent/m").newThread()
		turn := th.start("go")
		eventually(t, "the turn's start", func() bool { return len(s.ids("runs", "list")) > 0 })
		return th, turn, nil
	}},
	{"the first token", func(t *testing.T) (thread, int, func()) {
		th, turn := startTurn(t, mockmodel.Reply{Hold: true}, offersNothing)
		must(t, th.Model.WaitRequests(t.Context(), 1))
		return th, turn, nil
	}},
	{"a retry", func(t *testing.T) (thread, int, func()) {
		s := newSandbox(t).watchingLeaks()
		s.mustRun("backend", "add", "busy", "--type", "openai", "--url", serveFault(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "59")
			http.Error(w, "come back later", http.StatusServiceUnavailable)
		}))
		th := s.openEditor(offersNothing, "-m", "busy/m").newThread()
		turn := th.start("go")
		th.awaitText("come back later")
		return th, turn, nil
	}},
	{"a sub-agent's command", func(t *testing.T) (thread, int, func()) {
		th := newSandbox(t, mockmodel.Use("dispatch_agent", `{"prompt": "work"}`), endless).watchingLeaks().openEditor(offersNothing, "--auto").newThread()
		turn := th.start("go")
		return th, turn, th.awaitChild()
	}},
	{"a command that ignores signals", func(t *testing.T) (thread, int, func()) {
		th, turn := startTurn(t, shell("trap '' TERM; sleep 300 & echo $! > pid; wait"), offersNothing)
		return th, turn, th.awaitChild()
	}},
	{"a permission", func(t *testing.T) (thread, int, func()) {
		th := newSandbox(t, writing("b.txt", "b")).watchingLeaks().openEditor(offersNothing).newThread()
		turn := th.start("go")
		th.awaitCall("session/request_permission")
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
		end  func(th thread, turn int)
	}{
		{"vanishes", func(th thread, _ int) {
			must(th.t, th.stdout.Close())
			th.hangUp()
		}},
		{"cancels", func(th thread, turn int) {
			th.sendRaw(th.cancellation())
			th.ends(turn, "cancelled")
			th.succeed("session/set_config_option", object{"sessionId": th.id, "configId": "model", "value": "mock/" + mockmodel.Model})
			th.goesOn(turn)
			th.hangUp()
		}},
		{"closes the thread", func(th thread, turn int) {
			th.succeed("session/close", object{"sessionId": th.id})
			th.ends(turn, "cancelled")
			th.hangUp()
		}},
	}
	for i, stage := range stages {
		for n := range stress.Size(1, len(endings)) {
			ending := endings[(i+n)%len(endings)]
			t.Run(ending.name+" at "+stage.name, func(t *testing.T) {
				t.Parallel()
				th, turn, awaitGone := stage.reach(t)
				if ending.end(th, turn); awaitGone != nil {
					awaitGone()
				}
				th.run("", "runs", "list").expect(t, 0, "cancelled")
			})
		}
	}
}

func TestFaultEditorThatStopsReadingDoesNotKeepTheProcess(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Reply{Text: slices.Repeat([]string{strings.Repeat("x", 2000)}, 500), Hold: true})
	th := s.openEditor(offersNothing).newThread()
	th.reading.Lock()
	defer th.reading.Unlock()
	th.start("go")
	must(t, s.Model.WaitRequests(t.Context(), 1))
	time.Sleep(200 * time.Millisecond) // for the pipe to fill; the test passes without
	must(t, th.process.Process.Signal(syscall.SIGTERM))
	eventually(t, "the agent's exit", func() bool { return hasEnded(th.process.Process.Pid) })
	s.run("", "runs", "list").expect(t, 0, "cancelled")
}
