package temporal

import (
	"context"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/engine/trace"
)

// Trace gives the run's steps so far. Of a large map's items it has how each ended. A run that is open needs a worker to tell.
func (r *Run) Trace(ctx context.Context) (*trace.Trace, error) {
	workflow, err := r.describe(ctx)
	if err != nil {
		return nil, err
	}
	info := infoOf(workflow)
	records := []session.Record{r.start()}
	reader := newReader(r, func(record session.Record) { records = append(records, record) })
	reader.withStarts = true

	var ended report
	if info.Ended.IsZero() {
		var now standing
		if now, err = reader.catchUp(ctx, true); len(now.open) > 0 {
			info.Status = engine.Waiting
		}
	} else if ended, err = r.report(ctx); err == nil {
		err = reader.read(ended.Feed)
		records = append(records, session.Record{Run: r.ID, Time: info.Ended, Event: ended.event()})
	}
	if err != nil {
		return nil, err
	}

	tree := trace.Of(func(yield func(time.Time, engine.Event) bool) {
		for _, record := range records {
			if !yield(record.Time, record.Event) {
				return
			}
		}
	})
	tree.RunInfo, tree.Input, tree.Error = info, r.about.Input, ended.Error
	tree.Tokens, tree.USD = tree.Usage.Tokens(), tree.Usage.Cost()
	if ended.IsJSON {
		tree.Output, err = chains.DecodeStoredJSON([]byte(ended.redactedText()))
	} else if ended.Outcome == engine.Done {
		tree.Output = ended.redactedText()
	}
	return tree, err
}
