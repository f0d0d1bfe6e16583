package temporal

import (
	"errors"
	"fmt"
	"time"

	"github.com/catena/catena/engine"
)

// A limit is a time limit. It counts only the time that workers spend, and they
// enforce it, so a step that waits for a free worker or for a person loses none.
type limit struct {
	outer *limit
	ends  time.Duration // on the scale of [lane.worked]
	// halt stops every step inside. Outside, it is a failure like any other.
	halt *engine.Halt
}

func timedOut(after time.Duration) error { return fmt.Errorf("timed out after %v", after) }

func (l *lane) Within(at engine.Address, within time.Duration, step func(engine.Host) error) error {
	inner := l.limitedTo(within)
	err := step(inner)
	if errors.Is(err, inner.limit.halt) {
		return &engine.Failure{At: at, Err: inner.limit.halt.Err}
	}
	return err
}

func (l *lane) limitedTo(within time.Duration) *lane {
	inner := *l
	inner.limit = &limit{l.limit, *l.worked + within, &engine.Halt{Err: timedOut(within)}}
	return &inner
}

func (l *lane) tightestLimit() (tightest *limit) {
	for each := l.limit; each != nil; each = each.outer {
		if tightest == nil || each.ends <= tightest.ends {
			tightest = each
		}
	}
	return tightest
}

func (l *lane) timeLeft() (left time.Duration, limited bool) {
	if tightest := l.tightestLimit(); tightest != nil {
		return tightest.ends - *l.worked, true
	}
	return 0, false
}

// account counts an effect's time, and gives the halt for one that ran out of it.
func (l *lane) account(took time.Duration, ranOut bool) error {
	if *l.worked += took; ranOut {
		return l.tightestLimit().halt
	}
	return nil
}
