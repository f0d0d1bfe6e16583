//go:build unix

package acp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

func TestEditorGetsTheCommandsAgainLaterAtAPromptAndForANewChain(t *testing.T) {
	t.Parallel()
	const kind = "available_commands_update"
	s := newSandbox(t, done, done)
	th := s.openStrictEditor(acptest.OffersNothing).NewThread()
	acptest.Eventually(t, "the list and its repeat", func() bool { return len(th.Updates(kind)) >= 2 })
	lists := th.Updates(kind)
	wantEqual(t, "the list after the response", lists[0].Index > th.Response(2).Index, true)
	wantEqual(t, "the repeat", lists[1].Raw, lists[0].Raw)
	for _, name := range strings.Fields("help compact compress clear reset context btw cd share undo model plan new review") {
		wantIn(t, lists[0].Raw, `"name":"`+name+`"`)
	}
	th.Say("hi")
	words := th.Updates("agent_message_chunk")[0]
	if again := th.Updates(kind)[len(lists):]; len(again) == 0 || again[0].Index > words.Index {
		t.Error("the list was not sent at the start of the turn")
	}

	must(t, os.MkdirAll(filepath.Join(s.Home, "chains"), 0o700))
	must(t, os.WriteFile(filepath.Join(s.Home, "chains", "parrot.json"),
		[]byte(`{"description": "Says it back", "tasks": [{"id": "same", "handler": "eval", "expr": "'squawk'"}]}`), 0o600))
	th.Say("again")
	th.Await("the new command", func(f acptest.Frame) bool {
		return slices.Contains(f.Params.Update.AvailableCommands, acptest.Command{Name: "parrot", Description: "Says it back"})
	})
	th.AwaitText(`"value":"parrot"`)
	wantEqual(t, "the new command's answer", th.Say("/parrot x").Answer, "squawk")
}

func TestEditorsBadOptionValueChangesNothing(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	th := s.openStrictEditor(acptest.OffersNewest).NewThread()
	before := optionsIn(t, th.Response(2))
	wantIn(t, before, "model=mock/mock-model mode=build permissions=ask chain=agent shell=false ")
	for _, bad := range [][2]any{
		{"model", ""}, {"mode", "Plan!"}, {"mode", true}, {"permissions", "always"}, {"permissions", 1},
		{"chain", "missing"}, {"shell", "maybe"}, {"shell", nil}, {"missing", "on"},
	} {
		if f := th.Call("session/set_config_option", object{"sessionId": th.ID, "configId": bad[0], "value": bad[1]}); f.Error == nil || f.Error.Code != -32602 {
			t.Errorf("%v got %s", bad, f.Raw)
		}
	}
	wantIn(t, th.Call("session/set_mode", object{"sessionId": th.ID, "modeId": "x"}).Raw, `"code":-32602`)
	wantEqual(t, "mode updates", len(th.Updates("current_mode_update")), 0)
	for _, f := range th.Updates("config_option_update") { // model discovery may send one
		wantEqual(t, "the announced options", optionsIn(t, f), before)
	}
	wantIn(t, th.Call("session/set_config_option", object{"sessionId": th.ID, "configId": "shell", "type": "boolean"}).Raw, `"code":-32602`)
	th.Succeed("session/set_config_option", object{"sessionId": th.ID, "configId": "shell", "type": "boolean", "value": false})
	th.Succeed("session/set_config_option", object{"sessionId": th.ID, "configId": "shell", "value": true})
	th.Say("/help")
	th, _ = s.restart(th, acptest.OffersNewest)
	wantEqual(t, "the stored options", optionsIn(t, th.Response(2)), strings.Replace(before, "shell=false", "shell=true", 1))
}

func TestEditorsClearNewAndUnknownCommandsReachNoModel(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, done, done, done)
	th := s.openStrictEditor(acptest.OffersNothing).NewThread()
	th.Say("first words")
	wantIn(t, th.Say("/new").Answer, "New Thread")
	wantIn(t, th.Call("session/prompt", th.Prompting("/clearr")).Raw, `"code":-32602`, "no /clearr", "/clear")
	wantIn(t, th.View().Answer, "no /clearr")
	th.Say("second words")
	wantEqual(t, "the history after /new", s.remembers("first words"), true)
	wantEqual(t, "a command in the history", s.remembers("/clearr") || s.remembers("/new"), false)
	wantIn(t, th.Say("/clear").Answer, "The transcript stays")
	wantEqual(t, "requests", len(s.Model.Requests()), 2)

	th, replay := s.restart(th, acptest.OffersNothing)
	wantIn(t, replay.Prompts, "first words", "/new", "second words", "/clear")
	th.Say("third")
	wantEqual(t, "the history after /clear", s.remembers("first words") || s.remembers("second words"), false)
}

func TestEditorWithoutTheCompactionBlockGetsACard(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, done, mockmodel.Reply{Status: 400, Error: "no summary today"}, done, mockmodel.Say("the gist"), done)
	th := s.openStrictEditor(acptest.OffersNothing).NewThread()
	th.Say("first words")
	th.Call("session/prompt", th.Prompting("/compact"))
	failed := th.Card(th.View())
	wantEqual(t, "the failed card", failed.Title+" "+failed.Status, "Compact context failed")
	wantIn(t, failed.Text, "Nothing was changed", "no summary today")
	th.Say("second words")
	wantEqual(t, "the history after a failure", s.remembers("first words"), true)
	card := th.Card(th.Say("/compact"))
	wantEqual(t, "the card", card.Title+" "+card.Status+" "+card.Text, "Compact context completed the gist")
	wantEqual(t, "compaction blocks", len(th.Updates("compaction_update")), 0)

	th, replay := s.restart(th, acptest.OffersNothing)
	wantEqual(t, "the replayed cards", fmt.Sprint(replay.Cards), fmt.Sprint([]acptest.CardView{failed, card}))
	th.Say("third")
	wantEqual(t, "the summary in the history", s.remembers("the gist"), true)
	wantEqual(t, "the old words in the history", s.remembers("first words"), false)
}

func TestEditorDoesNotSeeARunningBackgroundCommandAsExited(t *testing.T) {
	t.Parallel()
	for name, offers := range map[string]string{"as text": acptest.OffersNothing, "in a terminal": acptest.OffersZed} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, mockmodel.Use("shell", `{"command": "echo listening; sleep 600", "background": true}`), done)
			th := s.openStrictEditor(offers, auto).NewThread()
			live := th.Say("go")
			loaded, replay := s.restart(th, offers)
			for _, card := range []acptest.CardView{th.Card(live), th.Card(replay)} {
				wantEqual(t, "the status", card.Status, "completed")
				wantIn(t, card.Text+card.Display, "[running in the background as job 1]")
			}
			for _, f := range append(th.Seen(), loaded.Seen()...) {
				wantEqual(t, "an exit", strings.Contains(f.Raw, "terminal_exit"), false)
			}
		})
	}
}
