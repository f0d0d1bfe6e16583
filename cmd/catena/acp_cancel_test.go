//go:build unix

package main

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/catena/catena/engine/llm/mockmodel"
)

var unfinished = mockmodel.Reply{Text: []string{"Half"}, Hold: true}

// endless is a command whose child notes its id in the file "pid".
var endless = shell("echo started; sleep 300 & echo $! > pid; wait")

// awaitChild waits for [endless] to start, and returns a wait for its end.
func (s *sandbox) awaitChild() (awaitGone func()) {
	s.t.Helper()
	eventually(s.t, "the command's start", func() bool { return strings.HasSuffix(s.read("pid"), "\n") })
	pid, err := strconv.Atoi(strings.TrimSpace(s.read("pid")))
	must(s.t, err)
	return func() {
		s.t.Helper()
		eventually(s.t, "the command's end", func() bool { return hasEnded(pid) })
	}
}

func hasEnded(pid int) bool {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat") // an orphan may never be reaped
	return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
}

// goesOn requires a cancelled turn to have left no card open, and the next one to work.
func (th thread) goesOn(turn int) {
	th.t.Helper()
	end := th.ends(turn, "cancelled")
	for _, card := range viewOf(th.id, th.seen()[:end.index]).Cards {
		wantEqual(th.t, "a cancelled card's status", card.Status, "failed")
	}
	th.Model.Script(done)
	wantEqual(th.t, "the next answer", th.say("again").Answer, "Done.")
}

func TestEditorCancelStopsTheWork(t *testing.T) {
	t.Parallel()
	for name, cancel := range map[string]func(thread, int){
		"session cancel": func(th thread, _ int) { th.sendRaw(th.cancellation()) },
		"request cancel": func(th thread, id int) { th.sendRaw(notification("$/cancel_request", object{"requestId": id})) },
	} {
		t.Run(name+" in a stream", func(t *testing.T) {
			t.Parallel()
			th := newSandbox(t, unfinished).openEditor(offersNothing).newThread()
			turn := th.start("go")
			th.awaitText("Half")
			cancel(th, turn)
			th.goesOn(turn)
			must(t, th.Model.WaitDropped(t.Context(), 1))
		})
		for place, offers := range map[string]string{" in a command": offersNothing, " in a terminal": offersTools} {
			t.Run(name+place, func(t *testing.T) {
				t.Parallel()
				th := newSandbox(t, endless).openEditor(offers, "--auto").newThread()
				turn := th.start("go")
				awaitGone := th.awaitChild()
				cancel(th, turn)
				th.goesOn(turn)
				awaitGone()
				if offers == offersTools {
					th.awaitCall("terminal/release")
				}
			})
		}
		t.Run(name+" at a question never answered", func(t *testing.T) {
			t.Parallel()
			th := newSandbox(t, writing("a.txt", "a")).openEditor(offersNothing).newThread()
			turn := th.start("go")
			th.awaitCall("session/request_permission")
			cancel(th, turn)
			th.goesOn(turn)
			wantEqual(t, "the file", th.read("a.txt"), "")
		})
	}
}

func TestEditorCancelsByDismissingAQuestion(t *testing.T) {
	t.Parallel()
	th := newSandbox(t, writing("a.txt", "a")).openEditor(offersNothing).newThread()
	turn := th.start("go")
	th.reply(th.awaitCall("session/request_permission"), object{"outcome": object{"outcome": "cancelled"}})
	th.goesOn(turn)
	wantEqual(t, "the file", th.read("a.txt"), "")
}

func TestEditorCancelReachesOnlyThePromptBeforeIt(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		if strings.HasSuffix(r.Last().Content, "finish") {
			return done
		}
		return unfinished
	})
	th := s.openEditor(offersNothing).newThread()
	for range 20 {
		id, prompt := th.draft("session/prompt", th.prompting("hang"))
		th.sendRaw(prompt, th.cancellation())
		th.ends(id, "cancelled")
		id, prompt = th.draft("session/prompt", th.prompting("finish"))
		th.sendRaw(th.cancellation(), prompt)
		th.ends(id, "end_turn")
	}
}

func TestEditorsTerminalThatComesAfterACancelIsReleased(t *testing.T) {
	t.Parallel()
	th := newSandbox(t, endless).openEditor(offersTools, "--auto").newThread()
	th.creating.Lock()
	turn := th.start("go")
	th.awaitCall("terminal/create")
	th.sendRaw(th.cancellation())
	th.goesOn(turn)
	th.creating.Unlock()
	th.awaitCall("terminal/release")
}

func TestEditorThatStopsReadingCanStillCancel(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Reply{Text: slices.Repeat([]string{strings.Repeat("x", 2000)}, 500), Hold: true})
	th := s.openEditor(offersNothing).newThread()
	th.reading.Lock()
	readAgain := sync.OnceFunc(th.reading.Unlock)
	defer readAgain()
	turn := th.start("go")
	must(t, s.Model.WaitRequests(t.Context(), 1))
	time.Sleep(200 * time.Millisecond) // for the pipe to fill; the test passes without
	th.sendRaw(th.cancellation())
	must(t, s.Model.WaitDropped(t.Context(), 1))
	readAgain()
	th.ends(turn, "cancelled")
}

func TestEditorLeavingEndsTheTurnItsCommandAndTheProcess(t *testing.T) {
	t.Parallel()
	signalled := func(sig os.Signal) func(*editor) error {
		return func(e *editor) error { return e.process.Process.Signal(sig) }
	}
	for name, leave := range map[string]func(*editor) error{
		"stdin closes": func(e *editor) error { return e.stdin.Close() },
		"stdout closes": func(e *editor) error {
			defer e.send("session/list", object{})
			return e.stdout.Close()
		},
		"terminate": signalled(syscall.SIGTERM),
		"interrupt": signalled(os.Interrupt),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, endless)
			th := s.openEditor(offersNothing, "--auto").newThread()
			th.start("go")
			awaitGone := s.awaitChild()
			must(t, leave(th.editor))
			wantEqual(t, "the exit code", th.exitCode(), 0)
			awaitGone()
			if _, err := os.Stat(filepath.Join(s.Home, "local.db-wal")); err == nil {
				t.Error("the database was not closed")
			}
		})
	}
}
