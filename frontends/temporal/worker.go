package temporal

import (
	"context"
	"errors"
	"math"
	"sync"

	"go.temporal.io/sdk/activity"
	sdkworker "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/catena/catena/engine/worker"
)

// Limits bound what workers do at once.
type Limits struct {
	// Concurrency is how many model calls this worker makes at once, and how many tool calls.
	Concurrency int
	// ModelRate is the most model calls a second on the whole queue. 0 sets no limit.
	ModelRate float64
}

// Work serves the queue until ctx ends. ready is called once it does.
func (c *Client) Work(ctx context.Context, effects *worker.Worker, limits Limits, ready func()) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	common := sdkworker.Options{
		WorkerStopTimeout: stopGrace + reportGrace, MaxHeartbeatThrottleInterval: 2 * heartbeatEvery, OnFatalError: fail,
		// One task may read a whole batch, or run many steps that have no effect.
		DeadlockDetectionTimeout: taskTimeout(1 << 30),
	}
	calls := common
	calls.DisableWorkflowWorker, calls.MaxConcurrentActivityExecutionSize = true, limits.Concurrency
	// Each batch holds a slot for each page that it watches, and those pages need slots to get on.
	common.MaxConcurrentActivityExecutionSize = math.MaxInt32
	models := calls
	models.TaskQueueActivitiesPerSecond = limits.ModelRate
	calls.WorkerStopTimeout = forever
	defer context.AfterFunc(ctx, effects.Stopping)()

	workers := []sdkworker.Worker{
		sdkworker.New(c.temporal, c.queue, common), sdkworker.New(c.temporal, modelQueue(c.queue), models), sdkworker.New(c.temporal, toolQueue(c.queue), calls),
	}
	registerWorkflows(workers[0])
	activities{effects, c.temporal}.register(workers[0], workers[1], workers[2])

	var stopping sync.WaitGroup
	defer stopping.Wait()
	for _, w := range workers {
		if err := w.Start(); err != nil {
			fail(err)
			break
		}
		stopping.Go(func() {
			<-ctx.Done()
			w.Stop()
		})
	}
	if ctx.Err() == nil {
		ready()
	}
	<-ctx.Done()
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		return c.explain(cause)
	}
	return nil
}

type workflowRegistry interface {
	RegisterWorkflowWithOptions(w any, options workflow.RegisterOptions)
}

func registerWorkflows(r workflowRegistry) {
	r.RegisterWorkflowWithOptions(runChain, workflow.RegisterOptions{Name: runWorkflow})
	r.RegisterWorkflowWithOptions(runPage, workflow.RegisterOptions{Name: pageWorkflow})
	r.RegisterWorkflowWithOptions(holdParcel, workflow.RegisterOptions{Name: parcelWorkflow})
}

type activityRegistry interface {
	RegisterActivityWithOptions(a any, options activity.RegisterOptions)
}

func (a activities) register(main, models, tools activityRegistry) {
	add := func(r activityRegistry, name string, do any) {
		r.RegisterActivityWithOptions(do, activity.RegisterOptions{Name: name})
	}
	add(main, featuresActivity, carryOut(a.features))
	add(main, settingActivity, carryOut(a.setting))
	add(main, loadActivity, carryOut(a.load))
	add(main, decideActivity, carryOut(a.decide))
	add(main, watchActivity, handingBack(0, a.watch))
	add(main, isOpenActivity, a.isOpen)
	add(models, generateActivity, handingBack(stopGrace, carryOut(a.generate)))
	add(tools, callActivity, carryOut(a.call))
}
