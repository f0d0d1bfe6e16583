//go:build unix

package acp_test

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

func TestEditorGetsFormsChildSessionsTheCompactionBlockAndTheMeter(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Use("ask_user_choice", `{"question": "Which?", "choices": ["red", "blue"]}`),
		mockmodel.Use("dispatch_agent", `{"prompt": "look"}`), mockmodel.Say("child's report"), done, mockmodel.Say("the gist"))
	e := s.openEditor(acptest.OffersNewest, auto)
	th := e.NewThread()
	turn := th.Start("go")
	e.Reply(e.AwaitCall("elicitation/create"), object{"action": "accept", "content": object{"answer": "blue"}})
	th.Ends(turn, "end_turn")
	wantIn(t, s.Model.Requests()[1].Last().Content, "blue")
	child := th.ID + "/" + th.View().Cards[1].ID
	wantEqual(t, "the child's answer", acptest.ViewOf(child, e.Seen()).Answer, "child's report")
	th.Say("/compact")
	for _, text := range []string{`"type":"boolean"`, `"usage_update"`, `"subagent_update"`, `"summary":[{"text":"the gist","type":"text"}]`} {
		e.AwaitText(text)
	}
	e.CheckSchema()
	_, loaded := s.openEditor(acptest.OffersNothing).Load(child)
	wantIn(t, loaded.Prompts+loaded.Answer, "look", "child's report")
}

func TestEditorsOptionsAreKeptAndCommandsFollowTheResponse(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	e := s.openEditor(acptest.OffersNothing)
	opened := e.Succeed("session/new", object{"cwd": s.Project, "mcpServers": []any{}})
	th := acptest.Thread{Editor: e, ID: opened.Result.SessionID}
	commands := e.Await("commands", func(f acptest.Frame) bool { return f.Params.Update.SessionUpdate == "available_commands_update" })
	wantEqual(t, "commands after the response", commands.Index > opened.Index, true)
	wantEqual(t, "a boolean option", strings.Contains(opened.Raw, `"boolean"`), false)
	e.Succeed("session/set_mode", object{"sessionId": th.ID, "modeId": "plan"})
	wantEqual(t, "a bad value's code", e.Call("session/set_config_option", object{"sessionId": th.ID, "configId": "mode", "value": "x"}).Error.Code, -32602)
	e.CheckSchema()
	e.HangUp()
	wantIn(t, s.openEditor(acptest.OffersNothing).Succeed("session/load", e.Reopening(th.ID)).Raw, `"currentModeId":"plan"`)
}

func TestEditorIsNotFloodedByALargeMap(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	e := s.openEditor(acptest.OffersNothing, withChain(s.write("map.json",
		`{"tasks": [{"id": "each", "handler": "map", "over": "1..500", "run": [{"id": "same", "handler": "eval", "expr": "input"}]}]}`)))
	cards := e.NewThread().Say("go").Cards
	wantEqual(t, "cards", len(cards), 33)
	wantEqual(t, "the step's title", cards[0].Title, "each · 500 of 500 done")
	e.CheckSchema()
}
