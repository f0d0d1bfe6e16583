package temporal

import (
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/catena/catena/engine"
)

// A limit is a time limit. It counts only the time that workers spend, and they
// enforce it, so a step that waits for a free worker or for a person loses none.
type limit struct {
	outer *limit
	at    engine.Address
	ends  time.Duration // on the scale of [workflowLane.worked]
	// halt stops every step inside. Outside, it is a failure like any other.
	halt *engine.Halt
}

func (l *workflowLane) Within(at engine.Address, within time.Duration, step func(engine.Host) error) error {
	inner := l.limitedTo(at, within)
	err := step(inner)
	if errors.Is(err, inner.limit.halt) {
		return &engine.Failure{At: at, Err: inner.limit.halt.Err}
	}
	return err
}

func (l *workflowLane) limitedTo(at engine.Address, within time.Duration) *workflowLane {
	inner := *l
	inner.limit = &limit{l.limit, at, *l.worked + within, &engine.Halt{Err: engine.TimeoutError{Limit: within}}}
	return &inner
}

func (l *workflowLane) tightestLimit() (tightest *limit) {
	for each := l.limit; each != nil; each = each.outer {
		if tightest == nil || each.ends <= tightest.ends {
			tightest = each
		}
	}
	return tightest
}

func (l *workflowLane) timeLeft() (left time.Duration, limited bool) {
	if tightest := l.tightestLimit(); tightest != nil {
		return tightest.ends - *l.worked, true
	}
	return 0, false
}

// account counts an effect's time, and gives the halt for one that ran out of it. Which
// limit that was goes on record, since the next workflow may give lanes other slots.
func (l *workflowLane) account(effect string, took time.Duration, ranOut bool) error {
	if *l.worked += took; !ranOut {
		return nil
	}
	key := key(limitFact, effect)
	if at, found := recalled[engine.Address](l.record, key); found {
		for each := l.limit; each != nil; each = each.outer {
			if each.at == at {
				return each.halt
			}
		}
	}
	tightest := l.tightestLimit()
	l.record.Facts[key] = encode(tightest.at)
	return tightest.halt
}

// Stopped counts computing as working time. No cancellation can reach a workflow while it computes, and
// one that outlasts its task is started again for ever, so a step has half of a task's time at most.
func (l *workflowLane) Stopped(at engine.Address) error {
	if l.Version == 1 {
		return nil
	}
	if l.computingAt != at {
		l.computingAt, l.computed = at, 0
	}
	l.computed += time.Millisecond
	*l.worked += time.Millisecond
	if left, limited := l.timeLeft(); limited && left < 0 {
		return l.tightestLimit().halt
	}
	if most := workflow.GetInfo(l.ctx).WorkflowTaskTimeout / 2; l.computed > most {
		return &engine.Halt{Err: &engine.Failure{At: at, Err: fmt.Errorf(
			"%s computes for more than about %v, which is the limit for one step on a cluster: split the work with a map, or give it to a command", at, most)}}
	}
	return nil
}
