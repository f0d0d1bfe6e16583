//go:build unix

package acp_test

import (
	"testing"

	"github.com/catena/catena/frontends/acp/acptest"
)

func TestEditorOffersAQuestionsChoices(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	chain := s.write("ask.json", `{"vars": {"thing": {"type": "string"}}, "tasks": [
		{"id": "pick", "handler": "ask", "prompt_template": "Which {{.vars.thing}}?", "choices": ["red", "blue"]}]}`)
	e := s.openEditor(acptest.OffersNothing, auto, withChain(chain), withVar("thing", "colour"))
	th := e.NewThread()
	turn := th.Start("go")
	question := e.AwaitCall("session/request_permission")
	wantIn(t, question.Params.ToolCall.Title, "Which colour")
	options := question.Params.Options
	if len(options) != 2 || options[0].Name != "red" || options[1].Name != "blue" {
		t.Fatalf("the options are %v", options)
	}
	e.Reply(question, object{"outcome": object{"outcome": "selected", "optionId": options[1].OptionID}})
	th.Ends(turn, "end_turn")
	wantEqual(t, "the answer", th.View().Answer, "blue")
	wantEqual(t, "the question's card", e.Card(th.View()).Status, "completed")
}

func TestEditorWithoutFormsAnswersWithTheNextPrompt(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	e := s.openEditor(acptest.OffersNothing, withChain(s.write("ask.json", `{"tasks": [{"id": "why", "handler": "ask", "prompt_template": "Why?"}]}`)))
	th := e.NewThread()
	wantEqual(t, "the question", th.Say("go").Answer, "Why?")
	wantEqual(t, "the result", th.Say("because").Answer, "because")
	e.HangUp()
	_, replay := s.openEditor(acptest.OffersNothing).Load(th.ID)
	wantIn(t, replay.Prompts, "go", "because")
}
