package temporal

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/session"
)

// A reader turns a run's feed, and the progress of its pages, into events, each once.
type reader struct {
	*Run
	show func(session.Record)
	// withStarts gives each item of a page a [engine.LaneStarted] too.
	withStarts bool
	next       int
	spans      map[spanKey]*span // the latest of each page
}

type spanKey struct {
	at    engine.Address
	first int
}

func newReader(r *Run, show func(session.Record)) *reader {
	return &reader{Run: r, show: show, spans: map[spanKey]*span{}}
}

// read takes the entries that follow those read so far.
func (r *reader) read(feed []entry) error {
	for _, e := range feed {
		if r.next++; e.Span != nil {
			r.readSpan(e.Span)
			continue
		}
		var record session.Record
		if err := json.Unmarshal(e.Record, &record); err != nil {
			return err
		}
		switch record.Event.(type) {
		case nil: // a newer worker's
		case engine.StepStarted, engine.Forked: // progress needs these even if they are old
			r.show(record)
		default:
			if r.next > r.shown {
				r.show(record)
			}
		}
	}
	return nil
}

func (s *span) hasEnded(item int) bool {
	return s != nil && item < s.First+s.Count && !slices.Contains(s.Unfinished, item)
}

func (r *reader) readSpan(s *span) {
	key, ended := spanKey{s.At, s.First}, s.Ended
	before := r.spans[key]
	if before != nil && !before.Ended.IsZero() {
		return
	}
	if before != nil && s.Count < before.Count {
		return // more errors have left it less room, and its items must not end twice
	}
	if r.spans[key] = s; ended.IsZero() {
		ended = time.Now()
	}
	if paid := s.paidSince(before); paid != (llm.Usage{}) {
		r.show(session.Record{Run: r.ID, Time: ended, Event: engine.Charged{Place: engine.Place{At: s.At}, Usage: paid}})
	}
	for i := s.First; i < s.First+s.Count; i++ {
		if !s.hasEnded(i) || before.hasEnded(i) {
			continue
		}
		e := engine.LaneEnded{Place: engine.Place{At: s.At.Item(i)}, Outcome: engine.Done, Error: s.Failed[i]}
		if e.Error != "" {
			e.Outcome = engine.Failed
		}
		if r.withStarts {
			r.show(session.Record{Run: r.ID, Time: s.Started, Event: engine.LaneStarted{Place: e.Place}})
		}
		r.show(session.Record{Run: r.ID, Time: ended, Event: e})
	}
}

// A standing is where an open run stands.
type standing struct {
	open []string // the ids of questions
	// stalled says that nothing goes on until one of them is answered.
	stalled bool
}

// catchUp reads all that the run has to tell, and with pages set what its pages have.
func (r *reader) catchUp(ctx context.Context, pages bool) (standing, error) {
	var run status
	for behind := true; behind; behind = r.next < run.Length {
		var err error
		if run, err = query[status](ctx, r.client, r.ID, statusQuery, r.next); err == nil {
			err = r.read(run.Feed)
		}
		if err != nil {
			return standing{}, err
		}
	}
	now := standing{open: run.Open, stalled: !run.Busy && (pages || len(run.Pages) == 0)}
	if pages {
		for _, page := range r.askPages(ctx, run.Pages) {
			if page.Progress != nil {
				r.readSpan(page.Progress)
			}
			now.open, now.stalled = append(now.open, page.Open...), now.stalled && !page.Busy && len(page.Open) > 0
		}
	}
	now.stalled = now.stalled && len(now.open) > 0
	return now, nil
}

// askPages leaves a page's status empty if it is slow to answer, as one is whose worker has died.
func (r *reader) askPages(ctx context.Context, ids []string) []status {
	statuses := make([]status, len(ids))
	ctx, cancel := context.WithTimeout(ctx, workerPatience)
	defer cancel()
	_ = inParallel(ctx, len(ids), func(ctx context.Context, i int) error {
		statuses[i], _ = query[status](ctx, r.client, ids[i], statusQuery, 0)
		return nil
	})
	return statuses
}
