package temporal

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/catena/catena/engine"
)

const waitFact = "wait"

// Wait is a timer, which takes up no worker. The whole pause counts as working time.
func (l *workflowLane) Wait(at engine.Address, pause engine.Pause) error {
	key := key(waitFact, at)
	if mayFollowFailure := len(l.record.failures.causes) > 0 || len(l.paged) > 0; mayFollowFailure && !at.InLane() {
		l.record.forgetClock(at)
	}
	waited, found := recalled[outcome[any]](l.record, key)
	if !found {
		if err := l.admit(nil); err != nil {
			return err
		}
		waited.Took = max(pause.Length(), 0)
		if left, limited := l.timeLeft(); limited && left < waited.Took {
			waited.Took, waited.TimedOut = max(left, 0), true
		}
		if pause.Notice != "" {
			l.show(l.record, engine.Noticed{Place: engine.Place{At: at}, Text: pause.Notice})
		}
		if err := l.sleepUntil(pause.From.Add(waited.Took)); err != nil {
			return err
		}
		l.learn(l.record, key, encode(waited))
	}
	return l.account(key, waited.Took, waited.TimedOut)
}

// sleepUntil gives way to a workflow that continues as new. The next one sleeps for the rest.
func (l *workflowLane) sleepUntil(end time.Time) error {
	left := end.Sub(workflow.Now(l.ctx))
	if left <= 0 {
		return nil
	}
	l.pending++ // so that a follower does not take the run to wait only for answers
	drained, err := workflow.AwaitWithTimeout(l.ctx, left, func() bool { return l.draining })
	l.pending--
	switch {
	case err != nil || l.ctx.Err() != nil:
		return errCancelled
	case drained:
		return engine.ErrSuspended
	}
	return nil
}
