package chaintest

import (
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
)

// delegate scripts all that an outside agent does as one reply, which is its answer.
func (h *scriptedHost) delegate(at engine.Address, d *engine.Delegation) (engine.CallResult, error) {
	n := need{at: at, kinds: []kind{replyKind, errorKind, timeoutKind, cancelledKind}}
	n.request = &llm.Request{Messages: []*llm.Message{{Role: llm.User, Content: d.Prompt}}}
	e, err := h.take(n, "tells an outside agent "+excerpt(d.Prompt), `{"reply": "…"}`)
	switch {
	case err != nil:
		return engine.CallResult{}, err
	case e.Error != nil:
		return engine.CallResult{Result: tools.Result{Text: *e.Error}, Outcome: engine.Failed}, nil
	case e.Calls != nil || e.Stop != "":
		return engine.CallResult{}, h.leaveScript(e.pointer, `give its answer as "reply", or its failure as "error"`,
			"%q runs an outside agent, whose calls and stops are not scripted", h.place())
	}
	return engine.CallResult{Result: tools.Result{Text: textOf(e.Reply)}, Outcome: engine.Done, Bill: &engine.Bill{Usage: e.Tokens}}, nil
}

// delegatedEntry is the entry that stands for what an outside agent did.
func delegatedEntry(result *engine.CallResult) *entry {
	switch result.Outcome {
	case engine.Done:
		e := &entry{Reply: encode(result.Text)}
		if result.Bill != nil {
			e.Tokens = result.Bill.Usage
		}
		return e
	case engine.Cancelled:
		return nil
	default:
		return &entry{Error: &result.Text}
	}
}
