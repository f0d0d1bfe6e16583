package temporal

import (
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/catena/catena/engine"
)

func (l *lane) Fork(at engine.Address, lanes, limit int, run func(engine.Host, int) error) error {
	return l.fork(at, lanes, limit, func(inner *lane, i int) error { return run(inner, i) })
}

func (l *lane) fork(at engine.Address, lanes, limit int, run func(*lane, int) error) error {
	inner := *l
	inner.top = false
	if failed, found := recalled[int](l.record, key(forkFact, at)); found {
		return run(&inner, failed) // what the other lanes did was thrown away
	}
	ctx, stop := workflow.WithCancel(l.ctx)
	defer stop()
	var (
		slots = min(lanes, limit, maxPending)
		// idle holds, for each slot with no lane in it, the working time at which it came free.
		idle      = slices.Repeat([]time.Duration{*l.worked}, slots)
		first     error
		suspended bool
	)
	for i := range lanes {
		must(workflow.Await(detached(l.ctx), func() bool { return len(idle) > 0 }))
		if first != nil || suspended {
			break
		}
		slices.Sort(idle)
		own := inner
		own.worked, idle = new(idle[0]), idle[1:]
		workflow.Go(ctx, func(ctx workflow.Context) {
			own.ctx = ctx
			switch err := run(&own, i); {
			case errors.Is(err, engine.ErrSuspended):
				suspended = true
			case err != nil && first == nil:
				first, l.record.Facts[key(forkFact, at)] = err, encode(i)
				stop()
			}
			idle = append(idle, *own.worked)
		})
	}
	must(workflow.Await(detached(l.ctx), func() bool { return len(idle) == slots }))
	*l.worked = slices.Max(append(idle, *l.worked))
	if first != nil {
		l.withdrawWithin(at)
	} else if suspended {
		return engine.ErrSuspended
	}
	return first
}
