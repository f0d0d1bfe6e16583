package host

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
)

func (l *localLane) Within(at engine.Address, limit time.Duration, step func(engine.Host) error) error {
	// Inside, the timeout halts every step. Outside, it is a failure like any other.
	timeout := &engine.Halt{Err: engine.TimeoutError{Limit: limit}}
	ctx, stop := context.WithCancelCause(l.ctx)
	defer stop(nil)
	record := journal.TimedOut{Place: engine.Place{At: at}}
	inner := l.under(ctx)
	if l.Past.holds(record) {
		stop(timeout) // replay what was done in time, and nothing more
	} else {
		inner.clock = startClock(l.clock, limit, func() { stop(timeout) })
		defer inner.clock.timer.Stop()
	}
	err := step(inner)
	if !errors.Is(err, timeout) {
		return err
	}
	if at != "" { // a whole run that is resumed gets its time anew
		if err := l.Emit(record); err != nil {
			return err
		}
	}
	return &engine.Failure{At: at, Err: timeout.Err}
}

// A TimeLimit holds several runs, and what is done between them, to one length of time. The zero value sets none.
type TimeLimit struct{ clock *clock }

// LimitTime gives a context that ends when the time is up, with an [engine.Halt] for its cause that fails a run with why.
func LimitTime(ctx context.Context, limit time.Duration, why error) (_ context.Context, _ TimeLimit, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	c := startClock(nil, limit, func() { cancel(&engine.Halt{Err: &engine.Failure{Err: why}}) })
	return ctx, TimeLimit{c}, func() { c.timer.Stop(); cancel(nil) }
}

// A clock counts down a time limit, except while a person is being asked.
type clock struct {
	outer *clock
	timer *time.Timer

	mu       sync.Mutex
	deadline time.Time
	left     time.Duration // while paused
	pauses   int
}

func startClock(outer *clock, limit time.Duration, expire func()) *clock {
	return &clock{outer: outer, timer: time.AfterFunc(limit, expire), deadline: time.Now().Add(limit)}
}

// pause stops the clock and those around it, and returns what starts them again.
func (c *clock) pause() (resume func()) {
	if c == nil {
		return func() {}
	}
	resumeOuter := c.outer.pause()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses++; c.pauses == 1 {
		c.timer.Stop()
		c.left = time.Until(c.deadline)
	}
	return func() {
		resumeOuter()
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.pauses--; c.pauses == 0 {
			c.deadline = time.Now().Add(c.left)
			c.timer.Reset(c.left)
		}
	}
}
