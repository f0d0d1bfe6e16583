package temporal

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/catena/catena/engine"
)

// A forkFailure says which lane of a fork failed first, and how many had started by then.
type forkFailure struct {
	Lane    int `json:"lane"`
	Started int `json:"started"`
}

func (l *workflowLane) Fork(at engine.Address, lanes, limit int, run func(engine.Host, int) error) error {
	return l.fork(at, lanes, limit, func(inner *workflowLane, i int) error { return run(inner, i) })
}

func (l *workflowLane) fork(at engine.Address, lanes, limit int, run func(*workflowLane, int) error) error {
	// A reply's calls fork at the address of the first, where that call's sub-agents fork too.
	key := key(forkFact, at) + " " + strconv.Itoa(l.depth)
	ctx, stop := workflow.WithCancel(l.ctx)
	defer stop()
	failure, failedBefore := recalled[forkFailure](l.record, key)
	if failedBefore {
		// The other lanes go as far as their record, since what they did counts against budgets and stays in histories.
		lanes = failure.Started
		stop()
	}
	var (
		slots = min(lanes, limit, maxPending)
		// idle holds, for each slot with no lane in it, the working time at which it came free.
		idle      = slices.Repeat([]time.Duration{*l.worked}, slots)
		started   int
		first     error
		suspended bool
	)
	for i := range lanes {
		// A lane that is on record ends before the next is given a slot, so that their times add up as they first did.
		must(workflow.Await(detached(l.ctx), func() bool { return started == i && len(idle) > 0 }))
		if first != nil && !failedBefore || suspended {
			break
		}
		slices.Sort(idle)
		own, within := *l, ctx
		own.worked, own.depth, idle = new(idle[0]), l.depth+1, idle[1:]
		if failedBefore && i == failure.Lane {
			within = l.ctx
		}
		workflow.Go(within, func(ctx workflow.Context) {
			own.ctx, started = ctx, started+1
			switch err := run(&own, i); {
			case failedBefore && i != failure.Lane:
			case errors.Is(err, engine.ErrSuspended):
				suspended = true
			case err != nil && first == nil:
				first, failure.Lane = err, i
				stop()
			}
			idle = append(idle, *own.worked)
		})
	}
	must(workflow.Await(detached(l.ctx), func() bool { return len(idle) == slots }))
	*l.worked = slices.Max(append(idle, *l.worked))
	if first != nil {
		l.record.Facts[key] = encode(forkFailure{failure.Lane, started})
		l.withdrawWithin(at)
	} else if suspended {
		return engine.ErrSuspended
	}
	return first
}
