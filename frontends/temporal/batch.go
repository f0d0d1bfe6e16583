package temporal

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/workflow"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

const (
	// smallMap is the most items that run in the run's own workflow.
	smallMap     = 100
	maxItemBytes = 1 << 20

	pagesAtOnce = 32
	// Each time a run continues as new it carries all results so far. Pages grow
	// with the batch so that it does so only a few times, however large that is.
	usualPages   = 1000
	smallestPage = 25
	largestPage  = 10_000

	// DefaultInFlight and MaxInFlight are for [Submission.InFlight].
	DefaultInFlight = 256
	MaxInFlight     = pagesAtOnce * maxPending
)

// A layout cuts a batch into pages of size items, of which window run at once, with so many lanes each.
type layout struct{ size, window, lanes int }

func layOut(items, concurrency, inFlight int) layout {
	if concurrency == 1 { // the chain may rely on the order
		inFlight = 1
	}
	l := layout{size: min(max(divideUp(items, usualPages), smallestPage), largestPage)}
	l.window = min(inFlight, pagesAtOnce, divideUp(items, l.size))
	l.lanes = inFlight / l.window
	l.size = max(l.size, min(l.lanes, divideUp(items, l.window)))
	return l
}

func divideUp(a, b int) int { return (a + b - 1) / b }

// ErrTooLarge marks an item that a cluster does not take.
var ErrTooLarge = errors.New("the limit for one item on a cluster is 1 MiB: put it in a file that the workers can read, and pass its path")

func checkItems(items []any) error {
	for i, item := range items {
		if text := chains.Text(item); len(text) > maxItemBytes {
			return fmt.Errorf("item %d of %d, which starts %.40q, has %d bytes, and %w", i+1, len(items), text, len(text), ErrTooLarge)
		}
	}
	return nil
}

func (l *lane) Batches(items int) bool { return l.top && items > smallMap }

func (l *lane) RunBatch(b *engine.Batch, items []any) ([]any, error) {
	number := slices.Index(l.Paged, b.At())
	if number < 0 {
		if err := checkItems(items); err != nil {
			return nil, err
		}
		number, l.Paged = len(l.Paged), append(l.Paged, b.At())
	}
	layout := layOut(len(items), b.Concurrency(), l.InFlight)
	outputs := make([]any, len(items))
	err := l.fork(b.At(), divideUp(len(items), layout.size), layout.window, func(inner *lane, page int) error {
		first, end := page*layout.size, min((page+1)*layout.size, len(items))
		result, err := inner.resultOfPage(pageID(l.Run, number, page), func() pageInput {
			return pageInput{Batch: encode(b), First: first, Values: engine.Value{Data: items[first:end]}, Lanes: layout.lanes}
		})
		if err != nil {
			return err
		}
		b.Spend(result.Spent)
		for i, data := range result.Outputs {
			var output engine.Value
			must(json.Unmarshal(data, &output))
			outputs[first+i] = output.Data
		}
		return result.Failure.err()
	})
	if !errors.Is(err, engine.ErrSuspended) {
		l.stopPages()
	}
	return outputs, err
}

// resultOfPage gives a page's result. Pages go on while the run continues as new, so it may be on record, under way or still to start.
func (l *lane) resultOfPage(id string, input func() pageInput) (pageResult, error) {
	key := key(pageFact, engine.Address(id))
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
		if err := ending.Get(l.ctx, &result); err != nil {
			result.Failure = &pageFailure{Error: fmt.Sprintf("the workflow %s, which ran some of the items, did not finish: %v", id, err)}
		}
		delete(l.Pages, id)
		delete(l.children, id)
		l.relay(result.Feed)
		result.Feed = nil
		l.learn(l.record, key, encode(result))
	}
	return result, l.account(result.Took, result.TimedOut)
}

func (l *lane) reachPage(id string, input func() pageInput) (workflow.Future, error) {
	if l.Pages[id] {
		return l.pageEnding(id), nil
	}
	if err := l.admit(nil); err != nil {
		return nil, err
	}
	in := input()
	if left, limited := l.timeLeft(); limited {
		in.Within = &left
	}
	encoded := []byte(encode(in))
	ctx := workflow.WithChildOptions(detached(l.ctx), workflow.ChildWorkflowOptions{
		WorkflowID: id, ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON, WorkflowTaskTimeout: taskTimeout(len(encoded)),
	})
	child := workflow.ExecuteChildWorkflow(ctx, pageWorkflow, l.job, encoded, (*memory)(nil))
	l.pending++
	if child.GetChildWorkflowExecution().Get(ctx, nil) == nil {
		l.Pages[id], l.children[id] = true, child
	}
	l.pending--
	return child, nil
}

// pageEnding has a worker watch a page that an earlier workflow started, since Temporal tells only that one of its end.
func (l *lane) pageEnding(id string) workflow.Future {
	if l.children[id] == nil {
		ctx := workflow.WithActivityOptions(detached(l.ctx), activityOptions(l.queue, 0))
		l.children[id] = workflow.ExecuteActivity(ctx, watchActivity, id)
	}
	return l.children[id]
}

// stopPages cancels the pages that are under way, and waits until none can act any more.
func (l *lane) stopPages() {
	ctx, ids := detached(l.ctx), slices.Sorted(maps.Keys(l.Pages))
	for _, id := range ids {
		workflow.RequestCancelExternalWorkflow(ctx, id, "") // it fails for a page that has just ended
		l.pageEnding(id)
	}
	l.pending++
	for _, id := range ids {
		_ = l.children[id].Get(ctx, nil) // its items are thrown away
		delete(l.Pages, id)
	}
	l.pending--
	clear(l.children)
}

// relay adds a page's feed to the run's. Each page brings the workers' notices anew.
func (l *lane) relay(feed []entry) {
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
