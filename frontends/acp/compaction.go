package acp

import (
	"cmp"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
)

func (t *transcript) compactionStarted(id string, at engine.Address) {
	if t.isQuiet(at) || t.cards[id] != nil {
		return
	}
	t.cards[id] = &card{id: id, compaction: true}
	if t.offers.compactionBlock() {
		t.open(sdk.SessionUpdate{CompactionUpdate: &sdk.SessionCompactionUpdate{
			CompactionId: sdk.CompactionId(id), Status: sdk.CompactionStatusInProgress,
		}})
		return
	}
	t.open(thinkingCard(id, "Compact context", nil))
}

func (t *transcript) compacted(id string, e engine.Compacted) {
	if t.cards[id] == nil {
		return
	}
	delete(t.cards, id)
	update := &sdk.SessionCompactionUpdate{CompactionId: sdk.CompactionId(id)}
	status, text := sdk.ToolCallStatusFailed, "Nothing was changed: "+prose(cmp.Or(e.Error, string(e.Outcome)))
	switch e.Outcome {
	case engine.Done:
		status, text = sdk.ToolCallStatusCompleted, visible(e.Text)
		update.Status, update.Summary = sdk.CompactionStatusCompleted, sdk.PatchSet([]sdk.ContentBlock{sdk.TextBlock(text)})
	case engine.Cancelled:
		update.Status = sdk.CompactionStatusCancelled
	default:
		update.Status, update.Error = sdk.CompactionStatusFailed, sdk.PatchFromPtr(optional(visible(e.Error)))
	}
	if t.offers.compactionBlock() {
		t.send(sdk.SessionUpdate{CompactionUpdate: update})
		return
	}
	t.change(id, status, withBody(textContent(text)))
}
