//go:build unix

package acp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

func TestEditorLoadShowsWhatWasShownLive(t *testing.T) {
	t.Parallel()
	for name, offers := range map[string]string{"plain": acptest.OffersNothing, "display terminal": acptest.OffersDisplay, "own terminal": acptest.OffersTools} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first := shell("cat a.txt")
			first.Thinking, first.Text = []string{"Hm."}, []string{"Looking."}
			s := newSandbox(t, first, reading("a.txt"), editing("a.txt", "apple", "pear"), done, shell("rm a.txt"), done)
			s.write("a.txt", "apple\n")
			th := s.openEditor(offers).NewThread()
			th.Choose("allow_once")
			th.Say("one")
			th.Choose("reject_once")
			th.Say("two")
			th.HangUp()
			want := th.View()
			wantIn(t, want.Cards[0].Text+want.Cards[0].Display, "apple")
			wantIn(t, want.Cards[2].Diff, "pear")

			_, got := s.openEditor(offers).Load(th.ID)
			want.Prompts = `{"text":"one","type":"text"}{"text":"two","type":"text"}`
			wantEqual(t, "the replay", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
		})
	}
}

func TestEditorLoadNamesNoTerminalOfTheOldProcess(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, shell("echo $((6 * 7))"), done)
	th := s.openEditor(acptest.OffersZed, auto).NewThread()
	wantIn(t, th.Card(th.Say("go")).Terminal, "terminal-")
	wantEqual(t, "the shell's arguments", jsonOf(th.AwaitCall("terminal/create").Params.Args), `["-c","echo $((6 * 7))"]`)
	th.HangUp()

	loaded, replay := s.openEditor(acptest.OffersZed).Load(th.ID)
	card := loaded.Card(replay)
	wantEqual(t, "the card's terminal", card.Terminal, card.ID)
	wantEqual(t, "its text", card.Display, "42\r\n")
	loaded.Await("the display terminal", func(f acptest.Frame) bool {
		return f.Params.Update.SessionUpdate == "tool_call" && f.Params.Update.Meta.Info != nil
	})
}

func TestEditorResumeShowsNothingAndKeepsTheHistory(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("Noted."), done)
	th := s.openEditor(acptest.OffersNothing).NewThread()
	th.Say("remember the milk")
	th.HangUp()

	th.Editor = s.openEditor(acptest.OffersNothing)
	th.Succeed("session/resume", th.Reopening(th.ID))
	th.Say("what was it?")
	wantEqual(t, "the view", fmt.Sprint(th.View()), fmt.Sprint(acptest.View{Answer: "Done."}))
	wantIn(t, string(s.Model.Requests()[1].Body), "remember the milk", "Noted.")

	_, replay := th.Load(th.ID)
	wantEqual(t, "the replay of a session that is open here", replay.Answer, "Noted.Done.")
}

func TestEditorListsSessionsNewestFirst(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, done, done)
	e := s.openEditor(acptest.OffersZed)
	titles := func(filter object) string {
		var list []string
		for _, info := range e.Succeed("session/list", filter).Result.Sessions {
			wantEqual(t, "a session's folder", info.Cwd, s.Project)
			list = append(list, info.Title)
		}
		return strings.Join(list, ", ")
	}
	wantIn(t, e.Succeed("session/list", object{}).Raw, `"sessions":[]`)
	e.NewThread().Say("older")
	e.NewThread().Say("newer")
	e.NewThread() // as Zed does at start-up
	wantEqual(t, "the list", titles(object{}), "newer, older")
	wantEqual(t, "this folder's list", titles(object{"cwd": s.Project}), "newer, older")
	wantEqual(t, "another folder's list", titles(object{"cwd": t.TempDir()}), "")
	e.AwaitText(`"session_info_update","title":"newer"`)
}

func TestEditorCloseEndsTheTurnAndFreesTheSession(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, unfinished)
	th := s.openEditor(acptest.OffersNothing).NewThread()
	turn := th.Start("go")
	th.AwaitText("Half")
	th.Succeed("session/close", object{"sessionId": th.ID})
	th.Ends(turn, "cancelled")
	wantIn(t, th.Response(th.Start("more")).Raw, "-32002", "not open")

	_, replay := s.openEditor(acptest.OffersNothing).Load(th.ID)
	wantEqual(t, "the interrupted answer", replay.Answer, "Half")
}
