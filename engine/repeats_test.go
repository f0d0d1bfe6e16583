package engine

import (
	"testing"

	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
)

func TestARecordWithNoNudgesIsNeverStoppedForLackOfProgress(t *testing.T) {
	call := llm.Function{Name: "local_fs.read_file", Arguments: `{"path":"a"}`}
	for nudged, want := range map[bool]int{false: 100, true: maxNudges} {
		var guard repeatGuard
		rounds := 0
		for ; rounds < 100; rounds++ {
			guard.noteReply(llm.Reply{Nudged: nudged, Message: &llm.Message{CallTools: []llm.ToolCall{{Function: call}}}})
			if err := guard.noteCall("", call, tools.Spec{Name: "read_file", ReadOnly: true}, CallResult{Outcome: Done}); err != nil {
				t.Fatal(err)
			}
			if guard.endRound("", call) != nil {
				break
			}
		}
		if rounds != want {
			t.Errorf("nudged is %v: went on for %d rounds, want %d", nudged, rounds, want)
		}
	}
}
