package shell

import (
	"context"
	"slices"
	"time"

	"github.com/catena/catena/engine/tools"
)

// A service manager stops Catena by signalling each of its processes, in no
// fixed order. A command can therefore be seen to end before Catena has heard
// that it is to stop too, and recording that end would pass half a job off as
// finished. So a result is held back for a while, by how much its end looks
// like such a stop, and is void if Catena is stopped or killed meanwhile.
//
// A command that traps the signal can end in any way. For that case the guard,
// which gets the same signals and traps none, serves as a witness.
const (
	// killedHold is for a command that a signal ended, or that outlived the guard.
	killedHold = 2 * time.Second
	// The other holds cover Catena's delay in seeing a signal. They are at most a share of the command's own time.
	failedHold, failedShare = 250 * time.Millisecond, 1
	cleanHold, cleanShare   = 50 * time.Millisecond, 20
)

// The signals that stop a service, and the exit codes by which a shell reports them.
var (
	stopSignals = []string{"SIGHUP", "SIGINT", "SIGQUIT", "SIGKILL", "SIGTERM"}
	stopCodes   = []int{128 + 1, 128 + 2, 128 + 3, 128 + 9, 128 + 15}
)

// ConfirmEnd is called as a process ends that was started, or set to work, at
// a given time. It returns nil if the end is the process's own, and else ctx's error or [tools.ErrKilled].
func ConfirmEnd(ctx context.Context, env *tools.Env, started time.Time, exit tools.Exit) error {
	if !slices.Contains(stopSignals, exit.Signal) && !slices.Contains(stopCodes, exit.Code) {
		hold := min(time.Since(started)/cleanShare, cleanHold)
		if exit.Code != 0 {
			hold = min(time.Since(started)/failedShare, failedHold)
		}
		// A process that is stopping lets its calls finish, so that alone voids nothing.
		if err := awaitStop(ctx, nil, hold); err != nil || !guardKilledSince(started) {
			return err
		}
	}
	return awaitStop(ctx, env.Stopping, killedHold)
}

func awaitStop(ctx context.Context, stopping <-chan struct{}, hold time.Duration) error {
	if hold < time.Millisecond { // a timer would take longer than that
		return ctx.Err()
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-stopping:
		return tools.ErrKilled
	case <-time.After(hold):
		return nil
	}
}
