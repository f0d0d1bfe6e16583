//go:build unix

package acp_test

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

func TestEditorsFormHasAnObjectsFieldsAndComesBackIfTheyDoNotFit(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	chain := s.write("ask.json", `{"tasks": [{"id": "where", "handler": "ask", "prompt_template": "Deploy how?", "output_schema": {
		"type": "object", "required": ["stage", "copies"], "properties": {
			"stage": {"enum": ["test", "live"]}, "copies": {"type": "integer", "minimum": 1}, "notify": {"type": "boolean", "default": true},
			"zones": {"type": "array", "items": {"enum": ["east", "west"]}}}}}]}`)
	th := s.openStrictEditor(acptest.OffersNewest, withChain(chain)).NewThread()
	turn := th.Start("go")
	form := th.AwaitCall("elicitation/create")
	wantIn(t, form.Raw, `"message":"Deploy how?"`, `"stage":{"enum":["test","live"],"type":"string"}`, `"copies":{"minimum":1,"type":"integer"}`,
		`"notify":{"default":true,"type":"boolean"}`, `"items":{"type":"string","enum":["east","west"]}`, `"required":["stage","copies"]`)
	th.Reply(form, object{"action": "accept", "content": object{"stage": "live", "copies": 0}})
	again := th.Await("a second form", func(f acptest.Frame) bool { return f.Method == form.Method && f.Index > form.Index })
	wantIn(t, again.Raw, `"message":"Deploy how?\n\n`)
	th.Reply(again, object{"action": "accept", "content": object{"stage": "live", "copies": 3, "zones": []string{"west"}}})
	th.Ends(turn, "end_turn")
	wantIn(t, strings.Join(strings.Fields(th.View().Answer), ""), `"stage":"live"`, `"copies":3`, `"zones":["west"]`)
	wantEqual(t, "the question's card", th.Card(th.View()).Status, "completed")
}

func TestEditorThatRefusesAFormIsAskedInTheDialog(t *testing.T) {
	t.Parallel()
	asks := mockmodel.Use("ask_user_choice", `{"question": "Which?", "choices": ["red", "blue"]}`)
	s := newSandbox(t, asks, asks, done)
	th := s.openStrictEditor(acptest.OffersNewest).NewThread()
	turn := th.Start("go")
	th.Refuse(th.AwaitCall("elicitation/create"), -32601, "Method not found")
	first := th.AwaitCall("session/request_permission")
	th.Pick(first, "blue")
	th.Pick(th.Await("a second dialog", func(f acptest.Frame) bool { return f.Method == first.Method && f.Index > first.Index }), "red")
	th.Ends(turn, "end_turn")
	wantIn(t, s.told(2), "answered: blue")
	wantIn(t, s.told(3), "answered: red")
	wantEqual(t, "forms", len(th.Received("elicitation/create")), 1)
	for _, card := range th.View().Cards {
		wantEqual(t, card.Title, card.Status, "completed")
	}
}

func TestEditorThatRefusesAFormIsAskedInAMessage(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	chain := s.write("ask.json", `{"tasks": [{"id": "why", "handler": "ask", "prompt_template": "Why?"}]}`)
	th := s.openStrictEditor(acptest.OffersNewest, withChain(chain)).NewThread()
	turn := th.Start("go")
	th.Refuse(th.AwaitCall("elicitation/create"), -32601, "Method not found")
	th.Ends(turn, "end_turn")
	wantEqual(t, "the question", th.View().Answer, "Why?")
	wantEqual(t, "the result", th.Say("because").Answer, "because")
	card := th.Card(th.View())
	wantEqual(t, "the question's card", card.Title+" "+card.Status, "Why? → because completed")
	loaded, replay := s.restart(th, acptest.OffersNewest)
	wantEqual(t, "the replayed card", loaded.Card(replay), card)
}

func TestEditorsCardRepeatsAQuestionOnlyIfItHasSeveralLines(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{"Which?\n": "", "Look.\nWhich?": "```\nLook.\nWhich?\n```"} {
		s := newEmptySandbox(t)
		chain := s.write("ask.json", jsonOf(object{"tasks": []object{{"id": "pick", "handler": "ask", "prompt_template": text, "choices": []string{"red", "blue"}}}}))
		th := s.openStrictEditor(acptest.OffersNothing, withChain(chain)).NewThread()
		turn := th.Start("go")
		question := th.AwaitCall("session/request_permission")
		wantIn(t, question.Params.ToolCall.Title, "Which?")
		wantEqual(t, "the dialog's text", acptest.CardView{}.With(question.Params.ToolCall).Text, want)
		wantEqual(t, "the card's text", th.Card(th.View()).Text, want)
		th.Pick(question, "red")
		th.Ends(turn, "end_turn")
		wantEqual(t, "the answered card's text", th.Card(th.View()).Text, want+"```\nred\n```")
	}
}
