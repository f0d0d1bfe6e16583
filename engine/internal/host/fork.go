package host

import (
	"context"
	"errors"
	"sync"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/internal/panics"
)

var errSiblingFailed = errors.New("another lane failed")

func (l *localLane) Fork(at engine.Address, lanes, limit int, run func(engine.Host, int) error) error {
	if failed, _, ok := recalled[journal.ForkFailed](l.Past, at); ok {
		return run(l, failed.Lane) // what the other lanes did was thrown away
	}
	ctx, stop := context.WithCancelCause(l.ctx)
	defer stop(nil)
	f := fork{host: l.under(ctx), stop: stop, lanes: lanes}
	var workers sync.WaitGroup
	for range min(lanes, limit) {
		workers.Go(func() {
			for i, ok := f.next(); ok; i, ok = f.next() {
				f.ended(i, Guard(func() error { return run(f.host, i) }))
			}
		})
	}
	workers.Wait()

	switch {
	case f.err == nil && f.suspended:
		return engine.ErrSuspended
	case f.err == nil || isHalt(f.err):
		return f.err
	}
	f.failed.At = at
	if err := l.Log.Add(f.failed); err != nil {
		return err
	}
	return f.err
}

// A fork hands out lanes and gathers how they ended.
type fork struct {
	host  *localLane
	stop  context.CancelCauseFunc
	lanes int

	mu        sync.Mutex
	started   int
	suspended bool
	err       error // the first
	failed    journal.ForkFailed
}

func (f *fork) next() (int, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err != nil || f.started == f.lanes {
		return 0, false
	}
	f.started++
	return f.started - 1, true
}

func (f *fork) ended(lane int, err error) {
	// This lane's last result must not wait in memory for a slower one.
	if flushErr := Guard(f.host.Log.Flush); flushErr != nil {
		err = flushErr
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case err == nil:
		return
	case errors.Is(err, engine.ErrSuspended):
		f.suspended = true
		return
	case f.err == nil:
		f.err, f.failed.Lane = err, lane
		f.stop(errSiblingFailed)
	}
	if failure, ok := errors.AsType[*engine.Failure](err); ok {
		f.failed.Causes = append(f.failed.Causes, failure.At)
	}
}

func isHalt(err error) bool {
	_, ok := errors.AsType[*engine.Halt](err)
	return ok
}

// Guard turns a panic into the failure of one run, so that the process and its other sessions live on.
func Guard(work func() error) (err error) {
	if bug := panics.Catch(func() error { err = work(); return nil }); bug != nil {
		return &engine.Halt{Err: &engine.Failure{Err: bug}}
	}
	return err
}
