// Package host is the local engine.Host. It records and replays, and leaves the
// acting to package effects. Where the journal already holds an address it answers
// from there, so to resume a run is to run it again.
package host

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/journal"
)

// A Run is what all the lanes of one pass over a run share.
type Run struct {
	Journal *journal.Journal
	Log     *Log
	Past    *Past // nil on the first pass
	Started time.Time
	Effects *effects.Effects
	// Worktrees is the folder that holds those of the session's runs, with links resolved.
	Worktrees string
	// Purses each pay for every request, and refuse one when they are spent.
	Purses []*engine.Purse
	// TimeLimit stands still, as the run's own limits do, while a person is being asked.
	TimeLimit TimeLimit
	// Ask is nil when there is nobody to ask.
	Ask func(ctx context.Context, card string, q engine.Question) (engine.Answer, error)
	// NextMessage takes the oldest that the person has sent during the turn, or gives nil. It may be nil.
	NextMessage func() engine.Prompt

	ctx      context.Context
	asking   chan struct{} // held while a question is open
	requests underWay
	mu       sync.Mutex
	settings map[settingKey]storedSetting
	chains   map[string]loadedChain
}

// A localLane is the Host of one line of steps.
type localLane struct {
	*Run
	ctx   context.Context
	clock *clock // the innermost time limit, or nil

	// Effects are the run's, in the lane's own folder and worktree. dir is as a [journal.FolderEntered] has it.
	Effects  *effects.Effects
	dir      string
	isolated bool
	worked   *atomic.Bool // in the worktree, by any of its lanes
	lost     error        // set if the worktree is no longer there
}

// under gives the same lane with another cancellation.
func (l *localLane) under(ctx context.Context) *localLane {
	inner := *l
	inner.ctx = ctx
	return &inner
}

// Host returns the host of the run's main lane, which stops when ctx ends.
func (r *Run) Host(ctx context.Context) engine.Host {
	r.ctx, r.asking, r.settings = ctx, make(chan struct{}, 1), map[settingKey]storedSetting{}
	r.chains = map[string]loadedChain{}
	return &localLane{Run: r, ctx: ctx, clock: r.TimeLimit.clock, Effects: r.Effects}
}

// stopped returns why the lane may start nothing new, or nil.
func (l *localLane) stopped() error {
	if err := l.Past.Err(); err != nil {
		return storageFailed(err)
	}
	if l.ctx.Err() == nil {
		return l.lost
	}
	cause := context.Cause(l.ctx)
	if halt, ok := errors.AsType[*engine.Halt](cause); ok {
		return halt
	}
	return &engine.Halt{Err: cause}
}

// Stopped lets a step that had finished be replayed under a time limit that ran out after it.
func (l *localLane) Stopped(at engine.Address) error {
	if l.Run.ctx.Err() == nil && l.Past.computed(at) {
		return nil
	}
	return l.stopped()
}

func (l *localLane) Format1(like engine.Event) bool { return l.Past.Format1(like) }

// Emit stores each event once, however often the run is replayed. One about
// unfinished work is shown again, since this pass's frontend has not seen it.
func (l *localLane) Emit(e engine.Event) error {
	if l.Past.holds(e) {
		if !l.Past.finished(e) {
			return l.Log.Repeat(e)
		}
		return nil
	}
	if err := l.Past.Err(); err != nil {
		return storageFailed(err)
	}
	if startsWork(e) {
		if err := l.stopped(); err != nil {
			return err
		}
	}
	return l.Log.Add(e)
}

func startsWork(e engine.Event) bool {
	switch e.(type) {
	case engine.StepStarted, engine.LaneStarted:
		return true
	}
	return false
}

// Card names a call or a step uniquely within its session.
func Card(run string, at engine.Address) string { return run + "/" + string(at) }
