//go:build unix

package acp_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

var unfinished = mockmodel.Reply{Text: []string{"Half"}, Hold: true}

var endless = shell(acptest.EndlessCommand)

// goesOn requires a cancelled turn to have left no card open, and the next one to work.
func (s *sandbox) goesOn(th acptest.Thread, turn int) {
	s.t.Helper()
	th.EndsCancelled(turn)
	s.Model.Script(done)
	wantEqual(s.t, "the next answer", th.Say("again").Answer, "Done.")
}

func TestEditorCancelStopsTheWork(t *testing.T) {
	t.Parallel()
	for name, cancel := range map[string]func(acptest.Thread, int){
		"session cancel": func(th acptest.Thread, _ int) { th.SendRaw(th.Cancellation()) },
		"request cancel": func(th acptest.Thread, id int) {
			th.SendRaw(acptest.Notification("$/cancel_request", object{"requestId": id}))
		},
	} {
		t.Run(name+" in a stream", func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, unfinished)
			th := s.openEditor(acptest.OffersNothing).NewThread()
			turn := th.Start("go")
			th.AwaitText("Half")
			cancel(th, turn)
			s.goesOn(th, turn)
			must(t, s.Model.WaitDropped(t.Context(), 1))
		})
		for place, offers := range map[string]string{" in a command": acptest.OffersNothing, " in a terminal": acptest.OffersTools} {
			t.Run(name+place, func(t *testing.T) {
				t.Parallel()
				s := newSandbox(t, endless)
				th := s.openEditor(offers, auto).NewThread()
				turn := th.Start("go")
				awaitGone := acptest.AwaitChild(t, s.Project)
				cancel(th, turn)
				s.goesOn(th, turn)
				awaitGone()
				if offers == acptest.OffersTools {
					th.AwaitCall("terminal/release")
				}
			})
		}
		t.Run(name+" at a question never answered", func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, writing("a.txt", "a"))
			th := s.openEditor(acptest.OffersNothing).NewThread()
			turn := th.Start("go")
			th.AwaitCall("session/request_permission")
			cancel(th, turn)
			s.goesOn(th, turn)
			wantEqual(t, "the file", s.read("a.txt"), "")
		})
	}
}

func TestEditorCancelsByDismissingAQuestion(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, writing("a.txt", "a"))
	th := s.openEditor(acptest.OffersNothing).NewThread()
	turn := th.Start("go")
	th.Reply(th.AwaitCall("session/request_permission"), object{"outcome": object{"outcome": "cancelled"}})
	s.goesOn(th, turn)
	wantEqual(t, "the file", s.read("a.txt"), "")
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
	th := s.openEditor(acptest.OffersNothing).NewThread()
	for range 20 {
		id, prompt := th.Draft("session/prompt", th.Prompting("hang"))
		th.SendRaw(prompt, th.Cancellation())
		th.Ends(id, "cancelled")
		id, prompt = th.Draft("session/prompt", th.Prompting("finish"))
		th.SendRaw(th.Cancellation(), prompt)
		th.Ends(id, "end_turn")
	}
}

func TestEditorsTerminalThatComesAfterACancelIsReleased(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, endless)
	th := s.openEditor(acptest.OffersTools, auto).NewThread()
	th.Creating.Lock()
	turn := th.Start("go")
	th.AwaitCall("terminal/create")
	th.SendRaw(th.Cancellation())
	s.goesOn(th, turn)
	th.Creating.Unlock()
	th.AwaitCall("terminal/release")
}

func TestEditorThatStopsReadingCanStillCancel(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Reply{Text: slices.Repeat([]string{strings.Repeat("x", 2000)}, 500), Hold: true})
	th := s.openEditor(acptest.OffersNothing).NewThread()
	th.Reading.Lock()
	readAgain := sync.OnceFunc(th.Reading.Unlock)
	defer readAgain()
	turn := th.Start("go")
	must(t, s.Model.WaitRequests(t.Context(), 1))
	time.Sleep(200 * time.Millisecond) // for the pipe to fill; the test passes without
	th.SendRaw(th.Cancellation())
	must(t, s.Model.WaitDropped(t.Context(), 1))
	readAgain()
	th.Ends(turn, "cancelled")
}
