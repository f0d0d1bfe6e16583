//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestEditorLoadShowsWhatWasShownLive(t *testing.T) {
	t.Parallel()
	for name, offers := range map[string]string{"plain": offersNothing, "display terminal": offersDisplay, "own terminal": offersTools} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first := shell("cat a.txt")
			first.Thinking, first.Text = []string{"Hm."}, []string{"Looking."}
			s := newSandbox(t, first, reading("a.txt"), editing("a.txt", "apple", "pear"), done, shell("rm a.txt"), done)
			s.write("a.txt", "apple\n")
			th := s.openEditor(offers).newThread()
			th.choose("allow_once")
			th.say("one")
			th.choose("reject_once")
			th.say("two")
			th.hangUp()
			want := th.view()
			wantIn(t, want.Cards[0].Text+want.Cards[0].Display, "apple")
			wantIn(t, want.Cards[2].Diff, "pear")

			_, got := s.openEditor(offers).load(th.id)
			want.Prompts = `{"text":"one","type":"text"}{"text":"two","type":"text"}`
			wantEqual(t, "the replay", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
		})
	}
}

func TestEditorLoadNamesNoTerminalOfTheOldProcess(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, shell("echo $((6 * 7))"), done)
	th := s.openEditor(offersZed, "--auto").newThread()
	wantIn(t, th.card(th.say("go")).Terminal, "terminal-")
	wantEqual(t, "the shell's arguments", jsonOf(th.awaitCall("terminal/create").Params.Args), `["-c","echo $((6 * 7))"]`)
	th.hangUp()

	loaded, replay := s.openEditor(offersZed).load(th.id)
	card := loaded.card(replay)
	wantEqual(t, "the card's terminal", card.Terminal, card.ID)
	wantEqual(t, "its text", card.Display, "42\r\n")
	loaded.await("the display terminal", func(f frame) bool {
		return f.Params.Update.SessionUpdate == "tool_call" && f.Params.Update.Meta.Info != nil
	})
}

func TestEditorResumeShowsNothingAndKeepsTheHistory(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("Noted."), done)
	th := s.openEditor(offersNothing).newThread()
	th.say("remember the milk")
	th.hangUp()

	th.editor = s.openEditor(offersNothing)
	th.succeed("session/resume", th.reopening(th.id))
	th.say("what was it?")
	wantEqual(t, "the view", fmt.Sprint(th.view()), fmt.Sprint(view{Answer: "Done."}))
	wantIn(t, string(s.Model.Requests()[1].Body), "remember the milk", "Noted.")

	_, replay := th.load(th.id)
	wantEqual(t, "the replay of a session that is open here", replay.Answer, "Noted.Done.")
}

func TestEditorSessionHasOneOwnerAndSurvivesItsDeath(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, shell("echo $((6 * 7))"), mockmodel.Reply{Text: []string{"Writing."}, Calls: writing("a.txt", "a").Calls}, done)
	owner := s.openEditor(offersNothing).newThread()
	owner.start("go")
	owner.reply(owner.awaitCall("session/request_permission"), object{"outcome": object{"outcome": "selected", "optionId": "allow_once"}})
	eventually(t, "the second question", func() bool { return len(owner.received("session/request_permission")) == 2 })

	other := s.openEditor(offersNothing)
	if f := other.call("session/load", other.reopening(owner.id)); f.Error == nil {
		t.Fatal("a second process loaded an open session")
	}
	owner.kill()
	th, replay := other.load(owner.id)
	wantIn(t, replay.Prompts+replay.Answer, `"go"`, "Writing.")
	wantEqual(t, "the finished card", replay.Cards[0].Status+" "+replay.Cards[0].Text, "completed ```\n42\n```")
	wantIn(t, replay.Cards[1].Status+replay.Cards[1].Text, "failed", "interrupted")
	th.say("again")
	wantIn(t, string(s.Model.Requests()[2].Body), "42", "interrupted")
}

func TestEditorListsSessionsNewestFirst(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, done, done)
	e := s.openEditor(offersZed)
	titles := func(filter object) string {
		var list []string
		for _, info := range e.succeed("session/list", filter).Result.Sessions {
			wantEqual(t, "a session's folder", info.Cwd, s.Project)
			list = append(list, info.Title)
		}
		return strings.Join(list, ", ")
	}
	wantIn(t, e.succeed("session/list", object{}).raw, `"sessions":[]`)
	e.newThread().say("older")
	e.newThread().say("newer")
	e.newThread() // as Zed does at start-up
	wantEqual(t, "the list", titles(object{}), "newer, older")
	wantEqual(t, "this folder's list", titles(object{"cwd": s.Project}), "newer, older")
	wantEqual(t, "another folder's list", titles(object{"cwd": t.TempDir()}), "")
	e.awaitText(`"session_info_update","title":"newer"`)
}

func TestEditorCloseEndsTheTurnAndFreesTheSession(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, unfinished)
	th := s.openEditor(offersNothing).newThread()
	turn := th.start("go")
	th.awaitText("Half")
	th.succeed("session/close", object{"sessionId": th.id})
	th.ends(turn, "cancelled")
	wantIn(t, th.response(th.start("more")).raw, "-32002", "not open")

	_, replay := s.openEditor(offersNothing).load(th.id)
	wantEqual(t, "the interrupted answer", replay.Answer, "Half")
}
