//go:build unix

package main

import "testing"

func TestEditorOffersAQuestionsChoices(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	chain := s.write("ask.json", `{"vars": {"thing": {"type": "string"}}, "tasks": [
		{"id": "pick", "handler": "ask", "prompt_template": "Which {{.vars.thing}}?", "choices": ["red", "blue"]}]}`)
	e := s.openEditor(offersNothing, "--auto", "--chain", chain, "--var", "thing=colour")
	th := e.newThread()
	turn := th.start("go")
	question := e.awaitCall("session/request_permission")
	wantIn(t, question.Params.ToolCall.Title, "Which colour")
	options := question.Params.Options
	if len(options) != 2 || options[0].Name != "red" || options[1].Name != "blue" {
		t.Fatalf("the options are %v", options)
	}
	e.reply(question, object{"outcome": object{"outcome": "selected", "optionId": options[1].OptionID}})
	th.ends(turn, "end_turn")
	wantEqual(t, "the answer", th.view().Answer, "blue")
	wantEqual(t, "the question's card", e.card(th.view()).Status, "completed")
}

func TestEditorWithoutFormsAnswersWithTheNextPrompt(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	e := s.openEditor(offersNothing, "--chain", s.write("ask.json", `{"tasks": [{"id": "why", "handler": "ask", "prompt_template": "Why?"}]}`))
	th := e.newThread()
	wantEqual(t, "the question", th.say("go").Answer, "Why?")
	wantEqual(t, "the result", th.say("because").Answer, "because")
	e.hangUp()
	_, replay := s.openEditor(offersNothing).load(th.id)
	wantIn(t, replay.Prompts, "go", "because")
}
