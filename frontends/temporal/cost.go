package temporal

import (
	"bytes"
	"encoding/json"

	"go.temporal.io/sdk/workflow"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/session"
)

// paidMemo holds an ended run's [llm.Usage], for a listing.
const paidMemo = "paid"

// limits are those that the person has laid over the chains' budgets, as in [engine.Features].
type limits struct {
	Limit  chains.Budget            `json:"limit,omitzero"`
	Raised map[string]chains.Budget `json:"raised,omitempty"`
}

func (l limits) over(features engine.Features) engine.Features {
	features.Limit, features.Raised = l.Limit, l.Raised
	return features
}

// tellPaid sums what the feed says that the run has paid for, and puts that in its memo.
func (x *execution) tellPaid(ctx workflow.Context) (paid llm.Usage) {
	spans := map[spanKey]bool{}
	for _, e := range x.Feed {
		if e.Span != nil && !spans[spanKey{e.Span.At, e.Span.First}] {
			spans[spanKey{e.Span.At, e.Span.First}] = true
			paid = paid.Plus(e.Span.Usage)
		} else if bytes.Contains(e.Record, []byte(`"usage":`)) {
			var record session.Record
			must(json.Unmarshal(e.Record, &record))
			paid = paid.Plus(engine.PaidIn(record.Event))
		}
	}
	if x.TellsPaid {
		must(workflow.UpsertMemo(detached(ctx), map[string]any{paidMemo: paid}))
	}
	return paid
}

// paidSince is what a page has paid for since an earlier word of it, which may be nil.
func (s *span) paidSince(earlier *span) llm.Usage {
	if earlier == nil {
		return s.Usage
	}
	now, then := s.Usage, earlier.Usage
	if now == then {
		return llm.Usage{}
	}
	return llm.Usage{
		Input: now.Input - then.Input, Output: now.Output - then.Output,
		CacheRead: now.CacheRead - then.CacheRead, CacheWrite: now.CacheWrite - then.CacheWrite,
		USD: llm.Cost{Nano: now.USD.Nano - then.USD.Nano, Known: now.USD.Known},
	}
}

// asReused marks the reply in a fact as one that an earlier try has paid for.
func asReused(fact json.RawMessage) json.RawMessage {
	var o outcome[llm.Reply]
	must(json.Unmarshal(fact, &o))
	o.Value.Reused = true
	return encode(o)
}
