package acp

import (
	"cmp"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine"
)

type compactionUpdate struct {
	Update  string  `json:"sessionUpdate"`
	ID      string  `json:"compactionId"`
	Status  string  `json:"status"`
	Summary []block `json:"summary,omitempty"`
	Error   string  `json:"error,omitempty"`
}

func (t *transcript) compactionStarted(id string, at engine.Address) {
	if t.isQuiet(at) || t.cards[id] != nil {
		return
	}
	t.cards[id] = &card{id: id, compaction: true}
	if t.offers.compactionBlock() {
		t.open(compactionUpdate{Update: "compaction_update", ID: id, Status: "in_progress"})
		return
	}
	t.open(toolCall{Update: "tool_call", ID: id, Status: sdk.ToolCallStatusInProgress, Title: "Compact context", Kind: sdk.ToolKindThink})
}

func (t *transcript) compacted(id string, e engine.Compacted) {
	c := t.cards[id]
	if c == nil {
		return
	}
	delete(t.cards, id)
	update := compactionUpdate{Update: "compaction_update", ID: id, Status: "failed", Error: visible(e.Error)}
	status, text := sdk.ToolCallStatusFailed, "Nothing was changed: "+prose(cmp.Or(e.Error, string(e.Outcome)))
	switch e.Outcome {
	case engine.Done:
		status, text = sdk.ToolCallStatusCompleted, visible(e.Text)
		update.Status, update.Summary = "completed", []block{{Type: "text", Text: text}}
	case engine.Cancelled:
		update.Status, update.Error = "cancelled", ""
	}
	if t.offers.compactionBlock() {
		t.updates.send(update)
		return
	}
	t.change(c, status, textContent(text))
}
