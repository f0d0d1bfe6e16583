package temporal

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/sdk/activity"
)

// A worker that is told to stop takes nothing new. It finishes its tool calls, however long their own
// limits let them run, since they cannot be made twice. All else it hands back, to start again elsewhere.
const (
	// stopGrace is how long a model call may go on before it is handed back.
	stopGrace = 15 * time.Second
	// reportGrace is the time for telling the server so.
	reportGrace = 15 * time.Second
)

// handingBack cancels an activity some time after its worker is told to stop. It then fails, and is tried again.
func handingBack[In, Out any](grace time.Duration, do func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (Out, error) {
		working, handBack := context.WithCancel(ctx)
		defer handBack()
		go func() {
			select {
			case <-activity.GetWorkerStopChannel(ctx):
				pause(working, grace)
				handBack()
			case <-working.Done():
			}
		}()
		out, err := do(working, in)
		if err != nil && working.Err() != nil && ctx.Err() == nil {
			err = errHandedBack // the library takes a cancelled context for a cancelled activity
		}
		return out, err
	}
}

var errHandedBack = errors.New("the worker was told to stop")
