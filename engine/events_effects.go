package engine

import (
	"time"

	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
)

// Every Host reports an effect with the event that is made here, so that frontends cannot tell Hosts apart.

// Replied is the event of a request that a model has answered.
func (g Generation) Replied(at Address, reply llm.Reply, took time.Duration) Replied {
	return Replied{Place: Place{At: at}, Reply: reply, Show: g.Show, Keep: g.Keep, Took: took}
}

// Decided is the event of a call that has been judged.
func (i Invocation) Decided(at Address, verdict Verdict) CallDecided {
	return CallDecided{Place: Place{At: at}, Verdict: verdict, Hidden: i.Hidden}
}

// Ended is the event of a call that has its result.
func (i Invocation) Ended(at Address, result CallResult) CallEnded {
	return CallEnded{Place: Place{At: at}, CallResult: result, CallID: i.ID, Keep: i.Keep}
}

// A Cutoff is how far a call got that has no result of its own, in the words that a model reads.
type Cutoff string

// The cutoffs.
const (
	NotRun      Cutoff = "The call was cancelled before it ran."
	NotFinished Cutoff = "The call was cancelled before it finished."
	// Interrupted goes with [ErrOutcomeUnknown].
	Interrupted Cutoff = "The call was interrupted, and may have acted."
)

// Result stands in for the call's own.
func (c Cutoff) Result() CallResult {
	return CallResult{Result: tools.Result{Text: string(c)}, Outcome: Cancelled}
}
