//go:build unix

package acp_test

import (
	"encoding/json"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

// longNumber fits neither an int64 nor a float64.
const longNumber = "12345678901234567890123"

func TestEditorSeesEveryDigitOfACallsArguments(t *testing.T) {
	t.Parallel()
	s := newSandbox(t, mockmodel.Use("read_file", `{"path": "a.txt", "order": `+longNumber+`}`), done)
	th := s.openStrictEditor(acptest.OffersNothing).NewThread()
	th.Say("go")
	wantIn(t, th.Updates("tool_call")[0].Raw, `"rawInput":{`, `"order":`+longNumber)
}

func TestEditorsFormKeepsEveryDigitBothWays(t *testing.T) {
	t.Parallel()
	s := newEmptySandbox(t)
	chain := s.write("ask.json", `{"tasks": [{"id": "order", "handler": "ask", "prompt_template": "Which?",
		"output_schema": {"type": "number", "maximum": `+longNumber+`9}}]}`)
	th := s.openStrictEditor(acptest.OffersNewest, withChain(chain)).NewThread()
	turn := th.Start("go")
	form := th.AwaitCall("elicitation/create")
	wantIn(t, form.Raw, `"maximum":`+longNumber+`9`)
	th.Reply(form, object{"action": "accept", "content": object{"answer": json.Number(longNumber)}})
	th.Ends(turn, "end_turn")
	wantIn(t, th.Card(th.View()).Title, longNumber)
}
