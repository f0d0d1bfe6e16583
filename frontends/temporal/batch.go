package temporal

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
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

func (l *workflowLane) Batches(items int) bool {
	return l.page == nil && l.depth == 0 && items > smallMap
}

func (l *workflowLane) RunBatch(b *engine.Batch, items []any) ([]any, error) {
	number := slices.Index(l.Paged, b.At())
	if number < 0 {
		if err := checkItems(items); err != nil {
			return nil, err
		}
		number, l.Paged = len(l.Paged), append(l.Paged, b.At())
	}
	layout := layOut(len(items), b.Concurrency(), l.InFlight)
	paged := l.pagedMap(b, number, layout.size, items)
	outputs, secrets := make([]any, len(items)), l.redactor.Secrets()
	err := l.fork(b.At(), divideUp(len(items), layout.size), layout.window, func(inner *workflowLane, page int) error {
		first, end := page*layout.size, min((page+1)*layout.size, len(items))
		result, err := inner.resultOfPage(pageID(l.Run, number, page), func() pageInput {
			packed, err := b.Pack(items[first:end])
			must(err)
			return pageInput{
				Batch: packed, First: first, Values: engine.Value{Data: items[first:end]}, Lanes: layout.lanes, Secrets: secrets,
				Inherited: paged.share(first, end),
			}
		})
		if err != nil {
			return err
		}
		l.redactor.Add(result.Secrets...)
		tooMany := b.Count(result.Spent)
		for i, data := range result.Outputs {
			var output engine.Value
			must(json.Unmarshal(data, &output))
			outputs[first+i] = output.Data
		}
		return cmp.Or(result.Failure.err(), tooMany)
	})
	if !errors.Is(err, engine.ErrSuspended) {
		l.stopPages(number)
	}
	return outputs, err
}
