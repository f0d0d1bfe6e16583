package temporal

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/worker"
)

const (
	// heartbeatTimeout is how long a worker may be silent before it counts as dead.
	heartbeatTimeout = 20 * time.Second
	// maxAttempts ends an effect that kills each worker that takes it.
	maxAttempts = 20
	// forever stands in where Temporal demands a limit. Tools and models have their own.
	forever = 365 * 24 * time.Hour
)

// An order is what an activity takes.
type order[T any] struct {
	Model worker.ModelChoice `json:"model,omitzero"`
	// Within is the time that the chain's limits leave. 0 sets none.
	Within time.Duration `json:"within_ns,omitempty"`
	What   T             `json:"what"`
}

// An outcome is what an activity gives. The effect's own failure is an outcome
// like any other: an activity fails only if its worker does.
type outcome[T any] struct {
	Value    T             `json:"value"`
	Error    string        `json:"error,omitempty"`
	Overflow bool          `json:"overflow,omitempty"`
	NoAccess bool          `json:"no_access,omitempty"`
	Unpriced bool          `json:"unpriced,omitempty"`
	NoTools  bool          `json:"no_tools,omitempty"`
	Notices  []string      `json:"notices,omitempty"`
	Took     time.Duration `json:"took_ns,omitempty"`
	TimedOut bool          `json:"timed_out,omitempty"`
	// Lost says that no worker gave a result.
	Lost bool `json:"lost,omitempty"`
}

func (o outcome[T]) err() error {
	if o.Error == "" {
		return nil
	}
	return llm.StoredError{Text: o.Error, Overflow: o.Overflow, NoAccess: o.NoAccess, Unpriced: o.Unpriced, NoTools: o.NoTools}
}

// An effect is an activity that a lane may need to run.
type effect struct {
	key, activity, queue string
	what                 any
	// spent refuses the effect, unless it is on record.
	spent error
	// acts marks one that must not run twice, and that must have ended before its lane does.
	acts bool
	// starting, if set, is called just before the activity is scheduled.
	starting func()
}

// perform gives an effect's outcome, from the record if it is there. The error is a Halt.
func perform[T any](l *workflowLane, e effect) (outcome[T], error) {
	if _, found := l.record.Facts[e.key]; !found {
		if err := l.admit(e.spent); err != nil {
			return outcome[T]{}, err
		}
		fact := encode(outcome[any]{TimedOut: true})
		if left, limited := l.timeLeft(); !limited || left > 0 {
			var err error
			if fact, err = l.execute(e, left); err != nil {
				return outcome[T]{}, err
			}
		}
		l.learn(l.record, e.key, fact)
	}
	o, _ := recalled[outcome[T]](l.record, e.key)
	return o, l.account(e.key, o.Took, o.TimedOut)
}

// lookUp is [perform] for what all lanes of a workflow share, and ask a worker for once.
func lookUp[T any](l *workflowLane, key, activity string, what any) (outcome[T], error) {
	must(workflow.Await(detached(l.ctx), func() bool { return !l.lookingUp[key] }))
	if _, found := l.Record.Facts[key]; !found {
		l.lookingUp[key] = true
		fact, err := l.execute(effect{activity: activity, queue: l.queue, what: what}, 0)
		delete(l.lookingUp, key)
		if err != nil {
			return outcome[T]{}, err
		}
		l.Record.Facts[key] = fact
	}
	o, _ := recalled[outcome[T]](l.Record, key)
	for _, text := range o.Notices {
		l.show(l.Record, engine.Noticed{Text: text})
	}
	return o, o.err()
}

// admit waits until the lane may start an effect, or says why it may not.
func (l *workflowLane) admit(spent error) error {
	if spent != nil && l.ctx.Err() == nil {
		return spent
	}
	switch err := workflow.Await(l.ctx, func() bool { return l.pending < maxPending }); {
	case err != nil || l.ctx.Err() != nil:
		return errCancelled
	case !l.mayStart(l.ctx):
		return engine.ErrSuspended
	}
	return nil
}

func (x *execution) learn(r *record, key string, fact json.RawMessage) {
	r.Facts[key] = fact
	x.learnt += len(fact)
}

// execute runs an activity and gives the JSON of its outcome.
func (l *workflowLane) execute(e effect, within time.Duration) (fact json.RawMessage, _ error) {
	if l.ctx.Err() != nil {
		return nil, errCancelled
	}
	if e.starting != nil {
		e.starting()
	}
	options := activityOptions(e.queue, maxAttempts)
	if e.acts {
		options.RetryPolicy.MaximumAttempts, options.WaitForCancellation = 1, true
	}
	l.pending++
	err := workflow.ExecuteActivity(workflow.WithActivityOptions(l.ctx, options), e.activity, order[any]{l.Model, within, e.what}).Get(l.ctx, &fact)
	l.pending--
	switch {
	case err == nil:
		return fact, nil
	case l.ctx.Err() != nil:
		return nil, errCancelled
	}
	if failed, ok := errors.AsType[*temporal.ActivityError](err); ok {
		err = failed.Unwrap()
	}
	return encode(outcome[any]{Lost: true, Error: fmt.Sprintf("no worker got to the end of it: %v", err)}), nil
}

// activityOptions with 0 attempts try for ever.
func activityOptions(queue string, attempts int32) workflow.ActivityOptions {
	return workflow.ActivityOptions{
		TaskQueue: queue, StartToCloseTimeout: forever, HeartbeatTimeout: heartbeatTimeout,
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: attempts, MaximumInterval: 30 * time.Second},
	}
}
