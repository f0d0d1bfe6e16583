package temporal

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/workflow"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
)

// A workflow that has ended cannot go on. So a second try is a new run of the
// same chain and input, which starts with what the first has left in its report.

// A salvage is all that a second try starts from.
type salvage struct {
	Job     job                          `json:"job"`
	Input   json.RawMessage              `json:"input"`
	Effects stock                        `json:"effects,omitzero"`
	Batches map[engine.Address]keptBatch `json:"batches,omitempty"`
}

// A firstTry is what every later try keeps, so that its dates and random numbers stay the same.
type firstTry struct {
	Run     string    `json:"run"`
	Started time.Time `json:"started"`
}

type earlierTry struct {
	Run     string                       `json:"run"`
	Batches map[engine.Address]keptBatch `json:"batches,omitempty"`
	// Bytes is about the length of all that was inherited.
	Bytes int `json:"bytes"`
}

// A reuse counts what a second try did not do again.
type reuse struct {
	Items   int `json:"items,omitempty"`
	Replies int `json:"replies,omitempty"`
	Calls   int `json:"calls,omitempty"`
}

func (r reuse) plus(other reuse) reuse {
	return reuse{r.Items + other.Items, r.Replies + other.Replies, r.Calls + other.Calls}
}

func (x *execution) firstTry() firstTry {
	if x.First.Run == "" {
		return firstTry{x.Run, x.Started}
	}
	return firstTry{x.First.Run, x.First.Started.In(x.Started.Location())}
}

func (x *execution) salvageRun(input []byte, ended engine.Outcome) salvage {
	if ended == engine.Failed {
		x.Record.failures.laneFailed("")
	}
	s := salvage{Job: x.job, Input: input, Effects: x.salvage(x.Record), Batches: map[engine.Address]keptBatch{}}
	s.Job.First, s.Job.Secrets = x.firstTry(), x.redactor.Secrets()
	maps.Copy(s.Batches, x.Earlier.Batches)
	for at, paged := range x.paged {
		s.Batches[at] = x.salvageItems(paged)
	}
	return s
}

func (x *execution) tellReuse(ctx workflow.Context) {
	if x.Earlier.Run == "" {
		return
	}
	text := fmt.Sprintf("Reused from run %s: replies %d, calls %d", x.Earlier.Run, x.Reused.Replies, x.Reused.Calls)
	if len(x.paged) > 0 {
		text += fmt.Sprintf(", whole items %d", x.Reused.Items)
	}
	lane := workflowLane{execution: x, ctx: ctx}
	lane.show(x.Record, engine.Noticed{Text: text + "."})
}

// secondTry gives the start of a new run that does what the reported one failed at or did not reach.
func (r report) secondTry(of, id string) (j job, input []byte, past *memory, _ error) {
	switch {
	case r.Outcome == engine.Done && len(r.Failures) == 0:
		return j, nil, nil, fmt.Errorf("nothing failed in run %s; `catena-cluster resume %[1]s` prints its result", of)
	case r.Salvage == nil:
		return j, nil, nil, fmt.Errorf("run %s left no record of its items, since it was terminated or its workers were older: run the failed items as a new batch", of)
	}
	var s salvage
	if err := json.Unmarshal(r.Salvage, &s); err != nil {
		return j, nil, nil, fmt.Errorf("read what run %s left: %w", of, err)
	}
	j, past = s.Job, &memory{Record: newRecord(), Pages: map[string]bool{}}
	j.Version, j.Run, j.Started = formatVersion, id, time.Now().In(j.Started.Location())
	j.TellsPaid = true
	past.Record.Earlier = s.Effects
	past.Earlier = earlierTry{Run: of, Batches: s.Batches, Bytes: len(r.Salvage) - len(s.Input)}
	return j, s.Input, past, nil
}

// RedoFailed starts a new run that does again only what this one failed at or did not reach.
// The limits that budget sets replace those that this one had.
func (r *Run) RedoFailed(ctx context.Context, budget chains.Budget) (*Run, error) {
	info, err := r.describe(ctx)
	if err != nil {
		return nil, err
	}
	if info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return nil, fmt.Errorf("run %s has not ended: follow it with `catena-cluster resume %[1]s`, and then give --failed", r.ID)
	}
	ended, err := r.report(ctx)
	if err != nil {
		return nil, r.client.explain(err)
	}
	j, input, past, err := ended.secondTry(r.ID, newRunID())
	if err != nil {
		return nil, err
	}
	j.Limits.Limit, j.Limits.Raised = ended.Budget.Raise(j.Limits.Limit, j.Limits.Raised, budget)
	second := &Run{ID: j.Run, client: r.client, about: about{r.about.Chain, r.about.Input, j.Started}}
	return second, second.submit(ctx, j, input, past)
}
