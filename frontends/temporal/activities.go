package temporal

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/worker"
)

// heartbeatEvery is also how long a cancellation may take to reach an activity.
const heartbeatEvery = time.Second

type activities struct {
	worker *worker.Worker
	client client.Client
}

// carryOut makes an activity of an effect. An error of do is the effect's own,
// unless the worker is stopping or the lane was cancelled.
func carryOut[What, Value any](do func(context.Context, order[What], *outcome[Value]) error) func(context.Context, order[What]) (outcome[Value], error) {
	return func(ctx context.Context, in order[What]) (out outcome[Value], _ error) {
		defer beat(ctx)()
		limited, started := ctx, time.Now()
		if in.Within > 0 {
			var cancel context.CancelFunc
			limited, cancel = context.WithTimeout(ctx, in.Within)
			defer cancel()
		}
		err := do(limited, in, &out)
		switch out.Took = time.Since(started); {
		case err == nil:
		case ctx.Err() != nil:
			return out, ctx.Err()
		case limited.Err() != nil:
			out.TimedOut = true
		default:
			out.Error, out.Overflow, out.NoAccess = err.Error(), errors.Is(err, llm.ErrOverflow), errors.Is(err, llm.ErrNoAccess)
			out.Unpriced, out.NoTools = errors.Is(err, llm.ErrUnpriced), errors.Is(err, llm.ErrNoTools)
		}
		return out, nil
	}
}

// beat tells the server that the activity lives, until stop is called.
func beat(ctx context.Context) (stop func()) {
	done := make(chan struct{})
	go func() {
		for ticks := time.Tick(heartbeatEvery); ; activity.RecordHeartbeat(ctx) {
			select {
			case <-done:
				return
			case <-ticks:
			}
		}
	}()
	return func() { close(done) }
}

func (a activities) features(_ context.Context, _ order[any], out *outcome[engine.Features]) error {
	out.Value = a.worker.Features()
	return nil
}

func (a activities) setting(ctx context.Context, in order[chains.Needs], out *outcome[engine.Setting]) (err error) {
	out.Value, out.Notices, err = a.worker.Setting(ctx, in.Model, in.What)
	return err
}

func (a activities) load(_ context.Context, in order[string], out *outcome[chains.Bundle]) error {
	graph, err := a.worker.Load(in.What)
	if err == nil {
		out.Value = graph.Bundle()
	}
	return err
}

func (a activities) generate(ctx context.Context, in order[llm.Request], out *outcome[llm.Reply]) (err error) {
	out.Value, err = a.worker.Model(in.Model).Generate(ctx, in.What, func(d llm.Delta) {
		if d.Notice != "" {
			out.Notices = append(out.Notices, d.Notice)
		}
	})
	return err
}

func (a activities) decide(ctx context.Context, in order[callOrder], out *outcome[worker.Ruling]) error {
	out.Value = a.worker.Decide(ctx, in.What.call(), in.What.Seen, in.What.Marks...)
	return ctx.Err()
}

func (a activities) call(ctx context.Context, in order[callOrder], out *outcome[engine.CallResult]) error {
	out.Value = a.worker.Call(ctx, engine.Invocation{Call: in.What.call(), Action: in.What.Action}, in.What.ApprovedByPerson, in.What.Seen)
	if out.Value.Outcome == engine.Cancelled {
		// With a live context its command was killed along with the worker, and may have acted.
		out.Lost = ctx.Err() == nil
		return ctx.Err()
	}
	return nil
}

// watch gives the result of a page.
func (a activities) watch(ctx context.Context, id string) (result json.RawMessage, _ error) {
	defer beat(ctx)()
	err := endOfPage(a.client.GetWorkflow(ctx, id, "").Get(ctx, &result), &result)
	if _, ended := errors.AsType[*temporal.WorkflowExecutionError](err); ended || isNotFound(err) {
		return nil, temporal.NewNonRetryableApplicationError(err.Error(), "page", nil)
	}
	return result, err
}

func (a activities) isOpen(ctx context.Context, run string) (bool, error) {
	described, err := a.client.DescribeWorkflow(ctx, run, "")
	if isNotFound(err) {
		return false, nil
	}
	return err == nil && described.Status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING, err
}

func isNotFound(err error) bool {
	_, ok := errors.AsType[*serviceerror.NotFound](err)
	return ok
}
