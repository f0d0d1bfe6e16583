package temporal

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/session"
)

const (
	pollEvery = 250 * time.Millisecond
	// There are many pages, so they are asked less often.
	pollPagesEvery = 2 * time.Second
)

// ErrCancelled is the error of a run that somebody has cancelled.
var ErrCancelled = errors.New("the run was cancelled")

// Follow shows the run until it ends, as a session with the same Show and Ask
// would. With nobody to ask, it returns [engine.ErrSuspended] once the run can
// do nothing more without an answer. If ctx ends, the run goes on unwatched.
func (r *Run) Follow(ctx context.Context, frontend session.Options) (session.Result, error) {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	f := follower{reader: newReader(r, func(record session.Record) { record.Replay(frontend.Show) }), ask: frontend.Ask}
	if r.shown == 0 {
		f.show(r.start())
	}
	var ended report
	var endErr error
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer stop()
		ended, endErr = r.awaitReport(watching)
	}()
	waiting, err := f.poll(watching)
	stop()
	<-done

	result := session.Result{Run: r.ID, Outcome: engine.Failed}
	switch {
	case endErr == nil:
	case waiting != nil:
		result.Outcome, result.Waiting = engine.Waiting, waiting
		f.emit(engine.RunEnded{Outcome: engine.Waiting})
		return result, engine.ErrSuspended
	case err != nil:
		return result, err
	default:
		return result, r.client.explain(endErr)
	}
	if err := f.read(ended.Feed[min(f.next, len(ended.Feed)):]); err != nil {
		return result, err
	}
	f.emit(ended.event())
	result.Outcome, result.Text, result.Stop, result.Failures = ended.Outcome, ended.Text, ended.Stop, ended.Failures
	result.Paid = ended.Paid
	return result, ended.err()
}

func (r report) redactedText() string { return cmp.Or(r.Redacted, r.Text) }

func (r report) event() engine.RunEnded {
	e := engine.RunEnded{Place: engine.Place{At: r.At}, Outcome: r.Outcome, Error: r.Error, Text: r.redactedText(), Shown: r.Shown, Failures: r.Failures}
	if r.IsJSON {
		e.Text, e.JSON = "", []byte(e.Text)
	}
	return e
}

func (r report) err() error {
	switch r.Outcome {
	case engine.Done:
		return nil
	case engine.Cancelled:
		return ErrCancelled
	}
	if r.RanOut > 0 {
		return &engine.Failure{Err: engine.TimeoutError{Limit: r.RanOut}}
	}
	return &engine.Failure{At: r.At, Err: engine.WithExitCode(errors.New(r.Error), r.ExitCode)}
}

// awaitReport outlasts a server that is restarted.
func (r *Run) awaitReport(ctx context.Context) (report, error) {
	for {
		ended, err := r.report(ctx)
		if !isPassing(err) || !pause(ctx, time.Second) {
			return ended, err
		}
	}
}

func pause(ctx context.Context, d time.Duration) (whole bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

type follower struct {
	*reader
	ask func(context.Context, string, engine.Question) (engine.Answer, error)
}

func (f *follower) emit(e engine.Event) {
	f.show(session.Record{Run: f.ID, Time: time.Now(), Event: e})
}

// poll shows progress and puts questions until ctx ends, or until only answers that nobody can give are missing.
func (f *follower) poll(ctx context.Context) (waiting []session.Approval, _ error) {
	heard, pagesAsked, warned := time.Now(), time.Time{}, false
	for pause(ctx, pollEvery) {
		pages := time.Since(pagesAsked) >= pollPagesEvery
		now, err := f.catchUp(ctx, pages)
		if pages {
			pagesAsked = time.Now()
		}
		switch {
		case ctx.Err() != nil:
		case err != nil:
			if time.Since(heard) >= workerPatience && !warned {
				warned = true
				f.emit(engine.Noticed{Text: "The run " + f.ID + " is kept, but " + err.Error()})
			}
			continue
		case f.ask != nil && len(now.open) > 0:
			if err := f.put(ctx, now.open[0]); errors.Is(err, engine.ErrSuspended) {
				f.ask = nil
			} else if err != nil && ctx.Err() == nil {
				return nil, err
			}
			pagesAsked = time.Time{}
		case now.stalled:
			if waiting = f.client.listed(ctx, now.open); waiting != nil {
				return waiting, nil
			}
		}
		heard, warned = time.Now(), false
	}
	return nil, nil
}

// put asks the person a question, and takes it back if it is settled elsewhere.
func (f *follower) put(ctx context.Context, id string) error {
	approval, err := f.client.Approval(ctx, id)
	if err != nil {
		return nil //nolint:nilerr // if it is still open, the next poll finds it
	}
	if isAboutAccess(approval.Question) {
		return engine.ErrSuspended // there is one for each item under way, and Retry answers them all
	}
	asking, withdraw := context.WithCancel(ctx)
	defer withdraw()
	go func() {
		for pause(asking, pollPagesEvery) {
			if _, err := f.client.Approval(asking, id); errors.Is(err, session.ErrNotFound) {
				withdraw()
			}
		}
	}()
	answer, err := f.ask(asking, id, approval.Question)
	if asking.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
	if err := f.client.answer(ctx, id, answer); err != nil && ctx.Err() == nil {
		f.emit(engine.Noticed{Text: "The answer does not count: " + err.Error()})
	}
	return nil
}
