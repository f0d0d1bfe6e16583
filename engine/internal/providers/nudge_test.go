package providers

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func TestAnEmptyReplyIsNotAskedForAgainUnchanged(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		f.turns = []turn{says(" "), {think: "hmm"}, says("yes")}
		o := f.ask(llm.Request{})
		equal(t, "reply", []any{o.text, o.Nudged}, []any{"yes", false})
		sent := f.requests()
		equal(t, "a note at first", strings.Contains(sent[0].body, "was empty"), false)
		holds(t, sent[1].body, "was empty (attempt 1)")
		holds(t, sent[2].body, "was empty (attempt 2)")
	})
}

func TestANudgeIsSentAndItsReplyMarked(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		f.turns = []turn{says("yes")}
		equal(t, "nudged", f.ask(llm.Request{Nudge: "Move on."}).Nudged, true)
		holds(t, f.last().body, "Move on.")
	})
}
