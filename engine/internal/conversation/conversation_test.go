package conversation

import (
	"bytes"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
)

func TestAnOutputThatIsNotKeptIsNotCopied(t *testing.T) {
	var state State
	ended := journal.Record{Event: engine.RunEnded{Outcome: engine.Done, JSON: bytes.Repeat([]byte("1"), 1<<20)}}
	if allocations := testing.AllocsPerRun(10, func() { state.Apply(ended) }); allocations > 0 {
		t.Errorf("the end of a batch took %v allocations", allocations)
	}
}
