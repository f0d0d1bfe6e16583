package archive

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/trace"
)

// A Hold is a reason not to delete a run.
type Hold string

// The holds.
const (
	HeldRunning      Hold = "running"
	HeldWaiting      Hold = "waiting"
	HeldConversation Hold = "conversation"
)

// A SparedRun is one that may not be deleted. As an error it says why, and what to do.
type SparedRun struct {
	trace.RunInfo
	Reason Hold `json:"reason"`
}

func (r *SparedRun) Error() string {
	switch r.Reason {
	case HeldConversation:
		return fmt.Sprintf("run %s is a turn of a conversation: `catena sessions delete %s` deletes all of that", r.ID, r.Session)
	case HeldWaiting:
		return fmt.Sprintf("run %s is waiting: go on with `catena resume %[1]s`, or give it up with `catena sessions delete %s`", r.ID, r.Session)
	default:
		return fmt.Sprintf("run %s is running: let it end or stop it, then delete it", r.ID)
	}
}

// A Cleanup says what deleting runs has done.
type Cleanup struct {
	Deleted []trace.RunInfo `json:"deleted"`
	Spared  []SparedRun     `json:"spared"`
	// Freed is by how much the database has shrunk.
	Freed int64 `json:"freed_bytes"`
}

// DeleteRuns removes runs with all that belongs to them, and gives their space back to
// the disk. It first looks at them all, and does not begin if one is unknown or a [*SparedRun].
func (a *Archive) DeleteRuns(ctx context.Context, ids ...string) (Cleanup, error) {
	store, err := a.store()
	if err != nil {
		return Cleanup{}, err
	}
	var runs []journal.ListedRun
	for _, id := range ids {
		run, err := store.ListedRun(id)
		if err != nil {
			return Cleanup{}, err
		}
		if err := checkUnheld(store, run, store.IsLocked(run.SessionID)); err != nil {
			return Cleanup{}, err
		}
		runs = append(runs, run)
	}
	done, err := a.cleanUp(ctx, store, runs)
	if err == nil && len(done.Spared) > 0 { // it has been resumed meanwhile
		err = &done.Spared[0]
	}
	return done, err
}

// PruneRuns is [Archive.DeleteRuns] for the runs of a folder, or of all if that is "",
// in which nothing has happened since a time. It passes over those that are held.
func (a *Archive) PruneRuns(ctx context.Context, dir string, before time.Time) (Cleanup, error) {
	store, err := a.store()
	if err != nil {
		return Cleanup{}, err
	}
	runs, err := store.Runs(folderFilter(dir), 0)
	if err != nil {
		return Cleanup{}, err
	}
	var old []journal.ListedRun
	for _, run := range slices.Backward(runs) {
		active, err := store.LastActive(run.Run)
		if err != nil {
			return Cleanup{}, err
		}
		if active.Before(before) {
			old = append(old, run)
		}
	}
	return a.cleanUp(ctx, store, old)
}

// cleanUp gives each run a transaction of its own, so that other processes write
// in between, and a kill leaves every run whole or gone. It shrinks the database
// even if it deletes nothing, which finishes the work of one that was killed.
func (a *Archive) cleanUp(ctx context.Context, store *journal.Journal, runs []journal.ListedRun) (done Cleanup, err error) {
	done = Cleanup{Deleted: []trace.RunInfo{}, Spared: []SparedRun{}}
	lock, err := store.LockCleanup(ctx)
	if err != nil {
		return done, err
	}
	defer func() { err = errors.Join(err, lock.Release()) }()
	before, err := store.Size()
	if err != nil {
		return done, err
	}
	for _, run := range runs {
		err := a.deleteRun(ctx, store, run)
		if spared, ok := errors.AsType[*SparedRun](err); ok {
			done.Spared = append(done.Spared, *spared)
			continue
		}
		switch {
		case err == nil:
			done.Deleted = append(done.Deleted, RunInfoOf(store, run.Run, run.Dir, true))
		case !errors.Is(err, journal.ErrNotFound): // else another process has deleted it
			return done, err
		}
	}
	if err := store.Shrink(); err != nil {
		return done, err
	}
	after, err := store.Size()
	done.Freed = max(before-after, 0)
	return done, err
}

func (a *Archive) deleteRun(ctx context.Context, store *journal.Journal, run journal.ListedRun) (err error) {
	// Asking first spares a wait for the lock of each run that is going on.
	if err := checkUnheld(store, run, store.IsLocked(run.SessionID)); err != nil {
		return err
	}
	lock, err := store.Lock(ctx, run.SessionID)
	if errors.Is(err, journal.ErrLocked) {
		return checkUnheld(store, run, true)
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Release()) }()

	latest, err := store.ListedRun(run.ID)
	if err != nil {
		return err
	}
	if err := checkUnheld(store, latest, false); err != nil {
		return err
	}
	if latest != run { // it has run again since it was picked
		return checkUnheld(store, latest, true)
	}
	return a.removeSession(store, run.SessionID)
}

// checkUnheld gives a [*SparedRun] for a run that must stay. inUse says that a process has its session open.
func checkUnheld(store *journal.Journal, run journal.ListedRun, inUse bool) error {
	spare := func(reason Hold) error {
		return &SparedRun{RunInfoOf(store, run.Run, run.Dir, reason != HeldRunning), reason}
	}
	switch {
	case run.Conversation:
		return spare(HeldConversation)
	case inUse:
		return spare(HeldRunning)
	case run.Outcome == engine.Waiting:
		return spare(HeldWaiting)
	}
	// Runs that share a session build on each other, as when an editor has gone on from one.
	count, err := store.CountRuns(run.SessionID)
	if err != nil {
		return err
	}
	if count > 1 {
		return spare(HeldConversation)
	}
	// A run whose process died while it asked has no outcome, and waits all the same.
	open, err := store.OpenApprovals(run.SessionID)
	if len(open) > 0 {
		return spare(HeldWaiting)
	}
	return err
}
