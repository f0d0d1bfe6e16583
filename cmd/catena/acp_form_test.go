//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestEditorsFormHasAnObjectsFieldsAndComesBackIfTheyDoNotFit(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	chain := s.write("ask.json", `{"tasks": [{"id": "where", "handler": "ask", "prompt_template": "Deploy how?", "output_schema": {
		"type": "object", "required": ["stage", "copies"], "properties": {
			"stage": {"enum": ["test", "live"]}, "copies": {"type": "integer", "minimum": 1}, "notify": {"type": "boolean", "default": true},
			"zones": {"type": "array", "items": {"enum": ["east", "west"]}}}}}]}`)
	th := s.openStrictEditor(offersNewest, "--chain", chain).newThread()
	turn := th.start("go")
	form := th.awaitCall("elicitation/create")
	wantIn(t, form.raw, `"message":"Deploy how?"`, `"stage":{"enum":["test","live"],"type":"string"}`, `"copies":{"minimum":1,"type":"integer"}`,
		`"notify":{"default":true,"type":"boolean"}`, `"items":{"type":"string","enum":["east","west"]}`, `"required":["stage","copies"]`)
	th.reply(form, object{"action": "accept", "content": object{"stage": "live", "copies": 0}})
	again := th.await("a second form", func(f frame) bool { return f.Method == form.Method && f.index > form.index })
	wantIn(t, again.raw, `"message":"Deploy how?\n\n`)
	th.reply(again, object{"action": "accept", "content": object{"stage": "live", "copies": 3, "zones": []string{"west"}}})
	th.ends(turn, "end_turn")
	wantIn(t, strings.Join(strings.Fields(th.view().Answer), ""), `"stage":"live"`, `"copies":3`, `"zones":["west"]`)
	wantEqual(t, "the question's card", th.card(th.view()).Status, "completed")
}

func TestEditorThatRefusesAFormIsAskedInTheDialog(t *testing.T) {
	t.Parallel()
	asks := mockmodel.Use("ask_user_choice", `{"question": "Which?", "choices": ["red", "blue"]}`)
	s := newSandbox(t, asks, asks, done)
	th := s.openStrictEditor(offersNewest).newThread()
	turn := th.start("go")
	th.refuse(th.awaitCall("elicitation/create"), -32601, "Method not found")
	first := th.awaitCall("session/request_permission")
	th.pick(first, "blue")
	th.pick(th.await("a second dialog", func(f frame) bool { return f.Method == first.Method && f.index > first.index }), "red")
	th.ends(turn, "end_turn")
	wantIn(t, s.told(2), "answered: blue")
	wantIn(t, s.told(3), "answered: red")
	wantEqual(t, "forms", len(th.received("elicitation/create")), 1)
	for _, card := range th.view().Cards {
		wantEqual(t, card.Title, card.Status, "completed")
	}
}

func TestEditorThatRefusesAFormIsAskedInAMessage(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	chain := s.write("ask.json", `{"tasks": [{"id": "why", "handler": "ask", "prompt_template": "Why?"}]}`)
	th := s.openStrictEditor(offersNewest, "--chain", chain).newThread()
	turn := th.start("go")
	th.refuse(th.awaitCall("elicitation/create"), -32601, "Method not found")
	th.ends(turn, "end_turn")
	wantEqual(t, "the question", th.view().Answer, "Why?")
	wantEqual(t, "the result", th.say("because").Answer, "because")
	card := th.card(th.view())
	wantEqual(t, "the question's card", card.Title+" "+card.Status, "Why? → because completed")
	loaded, replay := th.restart(offersNewest)
	wantEqual(t, "the replayed card", loaded.card(replay), card)
}

func TestEditorsCardRepeatsAQuestionOnlyIfItHasSeveralLines(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{"Which?\n": "", "Look.\nWhich?": "```\nLook.\nWhich?\n```"} {
		s := newEmptySandbox(t)
		chain := s.write("ask.json", jsonOf(object{"tasks": []object{{"id": "pick", "handler": "ask", "prompt_template": text, "choices": []string{"red", "blue"}}}}))
		th := s.openStrictEditor(offersNothing, "--chain", chain).newThread()
		turn := th.start("go")
		question := th.awaitCall("session/request_permission")
		wantIn(t, question.Params.ToolCall.Title, "Which?")
		wantEqual(t, "the dialog's text", cardView{}.with(question.Params.ToolCall).Text, want)
		wantEqual(t, "the card's text", th.card(th.view()).Text, want)
		th.pick(question, "red")
		th.ends(turn, "end_turn")
		wantEqual(t, "the answered card's text", th.card(th.view()).Text, want+"```\nred\n```")
	}
}
