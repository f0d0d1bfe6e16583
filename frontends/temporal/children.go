package temporal

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

// A child is a page that is under way, as its run sees it.
type child struct {
	ending workflow.Future
	cancel func() // nil if an earlier workflow started it
}

// resultOfPage gives a page's result. Pages go on while the run continues as new, so it may be on record, under way or still to start.
func (l *workflowLane) resultOfPage(id string, input func() pageInput) (pageResult, error) {
	key := key(pageFact, id)
	result, finished := recalled[pageResult](l.record, key)
	if !finished {
		ending, err := l.reachPage(id, input)
		if err != nil {
			return result, err
		}
		if workflow.Await(l.ctx, func() bool { return ending.IsReady() || l.draining }) != nil {
			return result, errCancelled
		} else if !ending.IsReady() {
			return result, engine.ErrSuspended
		}
		if err := endOfPage(ending.Get(l.ctx, &result), &result); err != nil {
			result.Failure = &pageFailure{Error: fmt.Sprintf("the workflow %s, which ran some of the items, did not finish: %v", id, err)}
		}
		delete(l.Pages, id)
		delete(l.children, id)
		l.relay(result.Feed)
		l.Record.adopt(result.Settings)
		result.Feed, result.Settings, l.Reused = nil, nil, l.Reused.plus(result.Reused)
		l.learn(l.record, key, encode(result))
	}
	return result, l.account(key, result.Took, result.TimedOut)
}

// endOfPage takes the error of a page's workflow. One that was cancelled still has a result, with the items that it had finished.
func endOfPage(err error, result any) error {
	if cancelled, ok := errors.AsType[*temporal.CanceledError](err); ok && cancelled.HasDetails() {
		return cancelled.Details(result)
	}
	return err
}

func (l *workflowLane) reachPage(id string, input func() pageInput) (workflow.Future, error) {
	if l.Pages[id] {
		return l.child(id).ending, nil
	}
	if err := l.admit(nil); err != nil {
		return nil, err
	}
	in := input()
	in.Settings = l.Record.settings()
	if left, limited := l.timeLeft(); limited {
		in.Within = &left
	}
	encoded := []byte(encode(in))
	own, cancel := workflow.NewDisconnectedContext(l.ctx)
	own = workflow.WithChildOptions(own, workflow.ChildWorkflowOptions{
		WorkflowID: id, ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON, WaitForCancellation: true,
		WorkflowTaskTimeout: taskTimeout(len(encoded)),
	})
	ending := workflow.ExecuteChildWorkflow(own, pageWorkflow, l.job, encoded, (*memory)(nil))
	l.pending++
	if ending.GetChildWorkflowExecution().Get(own, nil) == nil {
		l.Pages[id], l.children[id] = true, child{ending, cancel}
	}
	l.pending--
	return ending, nil
}

// child has a worker watch a page that an earlier workflow started, since Temporal tells only that one of its end.
func (l *workflowLane) child(id string) child {
	if _, known := l.children[id]; !known {
		ctx := workflow.WithActivityOptions(detached(l.ctx), activityOptions(l.queue, 0))
		l.children[id] = child{ending: workflow.ExecuteActivity(ctx, watchActivity, id)}
	}
	return l.children[id]
}

// stopPages cancels a batch's pages that are under way, and waits until none can act any more.
func (l *workflowLane) stopPages(batch int) {
	if batch != len(l.Paged)-1 {
		return // an earlier workflow saw it end, and the pages are a later batch's
	}
	ctx, ids := detached(l.ctx), slices.Sorted(maps.Keys(l.Pages))
	for _, id := range ids {
		if cancel := l.child(id).cancel; cancel != nil {
			cancel()
		} else {
			workflow.RequestCancelExternalWorkflow(ctx, id, "") // it fails for a page that has just ended
		}
	}
	l.pending++
	for _, id := range ids {
		var result pageResult
		if endOfPage(l.child(id).ending.Get(ctx, &result), &result) == nil {
			l.redactor.Add(result.Secrets...)
			result.Feed, result.Settings = nil, nil
			l.Record.Facts[key(stoppedPageFact, id)] = encode(result)
		}
	}
	l.pending--
	clear(l.Pages)
	clear(l.children)
}

// relay adds a page's feed to the run's. Each page brings the workers' notices anew.
func (l *workflowLane) relay(feed []entry) {
	for _, e := range feed {
		var record session.Record
		if e.Record != nil {
			must(json.Unmarshal(e.Record, &record))
		}
		if notice, ok := record.Event.(engine.Noticed); ok {
			l.show(l.record, notice)
		} else {
			l.Feed = append(l.Feed, e)
		}
	}
}
