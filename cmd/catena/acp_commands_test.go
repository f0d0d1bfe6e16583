//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestEditorGetsTheCommandsAgainLaterAtAPromptAndForANewChain(t *testing.T) {
	t.Parallel()
	const kind = "available_commands_update"
	s := newSandbox(t, done, done)
	th := s.openStrictEditor(offersNothing).newThread()
	eventually(t, "the list and its repeat", func() bool { return len(th.updates(kind)) >= 2 })
	lists := th.updates(kind)
	wantEqual(t, "the list after the response", lists[0].index > th.response(2).index, true)
	wantEqual(t, "the repeat", lists[1].raw, lists[0].raw)
	for _, name := range strings.Fields("help compact compress clear reset context btw cd share undo model plan new review") {
		wantIn(t, lists[0].raw, `"name":"`+name+`"`)
	}
	th.say("hi")
	words := th.updates("agent_message_chunk")[0]
	if again := th.updates(kind)[len(lists):]; len(again) == 0 || again[0].index > words.index {
		t.Error("the list was not sent at the start of the turn")
	}

	must(t, os.MkdirAll(filepath.Join(s.Home, "chains"), 0o700))
	must(t, os.WriteFile(filepath.Join(s.Home, "chains", "parrot.json"),
		[]byte(`{"description": "Says it back", "tasks": [{"id": "same", "handler": "eval", "expr": "'squawk'"}]}`), 0o600))
	th.say("again")
	th.await("the new command", func(f frame) bool {
		return slices.Contains(f.Params.Update.AvailableCommands, command{Name: "parrot", Description: "Says it back"})
	})
	th.awaitText(`"value":"parrot"`)
	wantEqual(t, "the new command's answer", th.say("/parrot x").Answer, "squawk")
}

func TestEditorsBadOptionValueChangesNothing(t *testing.T) {
	t.Parallel()
	th := newSandbox(t).openStrictEditor(offersNewest).newThread()
	before := optionsIn(t, th.response(2))
	wantIn(t, before, "model=mock/mock-model mode=build permissions=ask chain=agent shell=false ")
	for _, bad := range [][2]any{
		{"model", ""}, {"mode", "Plan!"}, {"mode", true}, {"permissions", "always"}, {"permissions", 1},
		{"chain", "missing"}, {"shell", "maybe"}, {"shell", nil}, {"missing", "on"},
	} {
		if f := th.call("session/set_config_option", object{"sessionId": th.id, "configId": bad[0], "value": bad[1]}); f.Error == nil || f.Error.Code != -32602 {
			t.Errorf("%v got %s", bad, f.raw)
		}
	}
	wantIn(t, th.call("session/set_mode", object{"sessionId": th.id, "modeId": "x"}).raw, `"code":-32602`)
	wantEqual(t, "mode updates", len(th.updates("current_mode_update")), 0)
	for _, f := range th.updates("config_option_update") { // model discovery may send one
		wantEqual(t, "the announced options", optionsIn(t, f), before)
	}
	th.succeed("session/set_config_option", object{"sessionId": th.id, "configId": "shell", "type": "boolean", "value": true})
	th.say("/help")
	th, _ = th.restart(offersNewest)
	wantEqual(t, "the stored options", optionsIn(t, th.response(2)), strings.Replace(before, "shell=false", "shell=true", 1))
}

func TestEditorsClearNewAndUnknownCommandsReachNoModel(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, done, done, done)
	th := s.openStrictEditor(offersNothing).newThread()
	th.say("first words")
	wantIn(t, th.say("/new").Answer, "New Thread")
	wantIn(t, th.call("session/prompt", th.prompting("/clearr")).raw, `"code":-32602`, "no /clearr", "/clear")
	wantIn(t, th.view().Answer, "no /clearr")
	th.say("second words")
	wantEqual(t, "the history after /new", s.remembers("first words"), true)
	wantEqual(t, "a command in the history", s.remembers("/clearr") || s.remembers("/new"), false)
	wantIn(t, th.say("/clear").Answer, "The transcript stays")
	wantEqual(t, "requests", len(s.Model.Requests()), 2)

	th, replay := th.restart(offersNothing)
	wantIn(t, replay.Prompts, "first words", "/new", "second words", "/clear")
	th.say("third")
	wantEqual(t, "the history after /clear", s.remembers("first words") || s.remembers("second words"), false)
}

func TestEditorWithoutTheCompactionBlockGetsACard(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, done, mockmodel.Reply{Status: 400, Error: "no summary today"}, done, mockmodel.Say("the gist"), done)
	th := s.openStrictEditor(offersNothing).newThread()
	th.say("first words")
	th.call("session/prompt", th.prompting("/compact"))
	failed := th.card(th.view())
	wantEqual(t, "the failed card", failed.Title+" "+failed.Status, "Compact context failed")
	wantIn(t, failed.Text, "Nothing was changed", "no summary today")
	th.say("second words")
	wantEqual(t, "the history after a failure", s.remembers("first words"), true)
	card := th.card(th.say("/compact"))
	wantEqual(t, "the card", card.Title+" "+card.Status+" "+card.Text, "Compact context completed the gist")
	wantEqual(t, "compaction blocks", len(th.updates("compaction_update")), 0)

	th, replay := th.restart(offersNothing)
	wantEqual(t, "the replayed cards", fmt.Sprint(replay.Cards), fmt.Sprint([]cardView{failed, card}))
	th.say("third")
	wantEqual(t, "the summary in the history", s.remembers("the gist"), true)
	wantEqual(t, "the old words in the history", s.remembers("first words"), false)
}

func TestEditorsThreadGoesOnInTheTerminalAndComesBack(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Say("One."), reading("a.txt"), mockmodel.Say("Two."), mockmodel.Say("Three."))
	s.write("a.txt", "the file's text")
	th := s.openStrictEditor(offersNothing).newThread()
	th.say("from the editor")
	th.hangUp()
	wantIn(t, s.mustRun("chat", "--resume", th.id, "from the terminal"), "Two.")
	wantEqual(t, "the editor's turn in the terminal", s.remembers("from the editor"), true)

	th, replay := s.openStrictEditor(offersNothing).load(th.id)
	wantIn(t, replay.Prompts, "from the editor", "from the terminal")
	wantEqual(t, "the answers", replay.Answer, "One.Two.")
	wantIn(t, th.card(replay).Text, "the file's text")
	wantEqual(t, "the next answer", th.say("back again").Answer, "Three.")
	wantEqual(t, "both turns in the editor", s.remembers("from the editor") && s.remembers("from the terminal"), true)
}

func TestEditorDoesNotSeeARunningBackgroundCommandAsExited(t *testing.T) {
	t.Parallel()
	for name, offers := range map[string]string{"as text": offersNothing, "in a terminal": offersZed} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t, mockmodel.Use("shell", `{"command": "echo listening; sleep 600", "background": true}`), done)
			th := s.openStrictEditor(offers, "--auto").newThread()
			live := th.say("go")
			loaded, replay := th.restart(offers)
			for _, card := range []cardView{th.card(live), th.card(replay)} {
				wantEqual(t, "the status", card.Status, "completed")
				wantIn(t, card.Text+card.Display, "[running in the background as job 1]")
			}
			for _, f := range append(th.seen(), loaded.seen()...) {
				wantEqual(t, "an exit", strings.Contains(f.raw, "terminal_exit"), false)
			}
		})
	}
}
