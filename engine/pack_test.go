package engine

import (
	"encoding/json"
	"testing"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

func TestAStoredHistoryMayBeCompactedIfTheOriginalMay(t *testing.T) {
	s := &step{frame: newFrame(&chains.Graph{}, "", nil)}
	s.features = &Features{Compaction: true}
	for _, own := range []*offer{nil, {}} {
		original := &History{Messages: []*llm.Message{{Role: llm.Assistant, Content: "done"}}, offer: own}
		data, err := json.Marshal(Value{original})
		var stored Value
		if err != nil || json.Unmarshal(data, &stored) != nil {
			t.Fatalf("%s: %v", data, err)
		}
		if got := s.mayCompact(stored.Data.(*History)); got != s.mayCompact(original) {
			t.Errorf("%s may be compacted: %v", data, got)
		}
	}
}
