package main

import (
	"sync/atomic"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestFailedItemsAndEditsPayOnlyForWhatIsNew(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	var mended atomic.Bool
	s.Model.Answer(func(r mockmodel.Request) mockmodel.Reply {
		if r.Last().Content == "b" && !mended.Load() {
			return mockmodel.CutAfter("B")
		}
		return echoUpper(r)
	})
	const each = `{"id": "each", "handler": "map", "over": "input", "on_error": "collect", "run": [{"id": "say", "handler": "prompt_to_string"}]`
	s.write("c.json", `{"tasks": [`+each+`}]}`)
	s.write("edited.json", `{"tasks": [`+each+`, "next": "all"}, {"id": "all", "handler": "eval", "expr": "join(tasks.each, '+')"}]}`)
	s.run("", "run", "--chain", "c.json", "--input-type", "lines", "--input", "a\nb\nc").expect(t, 4, "1 of 3 items failed")
	first := s.ids("runs", "list")[0]
	mended.Store(true)

	s.run("", "resume", first, "--failed").expect(t, 0, "was made from "+first, "Reused: 2 replies. Done afresh: 1 reply.")
	s.run("", "resume", "--last", "--failed").expect(t, 1, "has no failed items")
	s.run("", "resume", "--last", "--chain", "edited.json").expect(t, 0, "A+B+C", "Reused: 3 replies. Done afresh: nothing.")
	s.run("", "resume", first, "--failed", "--from", "each").expect(t, 2, "give one of them")
	s.run("", "runs", "show", first).expect(t, 0, "1 failed")
	if sent := len(s.Model.Requests()); sent != 4 {
		t.Errorf("%d requests were sent", sent)
	}
}
