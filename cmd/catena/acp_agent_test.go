//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

const offersNewest = `{"elicitation": {"form": {}}, "subagents": {}, "session": {"compaction": {}, "configOptions": {"boolean": {}}}}`

func TestEditorGetsFormsChildSessionsTheCompactionBlockAndTheMeter(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Use("ask_user_choice", `{"question": "Which?", "choices": ["red", "blue"]}`),
		mockmodel.Use("dispatch_agent", `{"prompt": "look"}`), mockmodel.Say("child's report"), done, mockmodel.Say("the gist"))
	e := s.openEditor(offersNewest, "--auto")
	th := e.newThread()
	turn := th.start("go")
	e.reply(e.awaitCall("elicitation/create"), object{"action": "accept", "content": object{"answer": "blue"}})
	th.ends(turn, "end_turn")
	wantIn(t, s.Model.Requests()[1].Last().Content, "blue")
	child := th.id + "/" + th.view().Cards[1].ID
	wantEqual(t, "the child's answer", viewOf(child, e.seen()).Answer, "child's report")
	th.say("/compact")
	for _, text := range []string{`"type":"boolean"`, `"usage_update"`, `"subagent_update"`, `"summary":[{"text":"the gist","type":"text"}]`} {
		e.awaitText(text)
	}
	e.checkSchema()
	_, loaded := s.openEditor(offersNothing).load(child)
	wantIn(t, loaded.Prompts+loaded.Answer, "look", "child's report")
}

func TestEditorsOptionsAreKeptAndCommandsFollowTheResponse(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	e := s.openEditor(offersNothing)
	opened := e.succeed("session/new", object{"cwd": s.Project, "mcpServers": []any{}})
	th := thread{e, opened.Result.SessionID}
	commands := e.await("commands", func(f frame) bool { return f.Params.Update.SessionUpdate == "available_commands_update" })
	wantEqual(t, "commands after the response", commands.index > opened.index, true)
	wantEqual(t, "a boolean option", strings.Contains(opened.raw, `"boolean"`), false)
	e.succeed("session/set_mode", object{"sessionId": th.id, "modeId": "plan"})
	wantEqual(t, "a bad value's code", e.call("session/set_config_option", object{"sessionId": th.id, "configId": "mode", "value": "x"}).Error.Code, -32602)
	e.checkSchema()
	e.hangUp()
	wantIn(t, s.openEditor(offersNothing).succeed("session/load", e.reopening(th.id)).raw, `"currentModeId":"plan"`)
}

func TestEditorIsNotFloodedByALargeMap(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	e := s.openEditor(offersNothing, "--chain", s.write("map.json",
		`{"tasks": [{"id": "each", "handler": "map", "over": "1..500", "run": [{"id": "same", "handler": "eval", "expr": "input"}]}]}`))
	cards := e.newThread().say("go").Cards
	wantEqual(t, "cards", len(cards), 33)
	wantEqual(t, "the step's title", cards[0].Title, "each · 500 of 500 done")
	e.checkSchema()
}
