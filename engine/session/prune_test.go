package session_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
)

const (
	givesOne = `{"tasks": [{"id": "a", "handler": "eval", "expr": "1"}]}`
	failsNow = `{"tasks": [{"id": "a", "handler": "eval", "expr": "int(input)"}]}`
)

// runToItsEnd runs a chain in a session of its own, and closes that.
func (r *rig) runToItsEnd(chain string, want engine.Outcome) string {
	r.Helper()
	s, _ := r.open("", session.Options{Purpose: config.ForRun, Chain: r.write("c.json", chain)})
	result, err := s.Run(r.Context(), "x")
	if result.Outcome != want || result.Run == "" {
		r.Fatalf("the run is %s, %v; want %s", result.Outcome, err, want)
	}
	r.check(s.Close())
	return result.Run
}

func (r *rig) wantRuns(want ...string) {
	r.Helper()
	runs, err := r.otherProcess().Archive().Runs(archive.RunQuery{})
	r.check(err)
	var got []string
	for _, run := range slices.Backward(runs) {
		got = append(got, run.ID)
	}
	if !slices.Equal(got, want) {
		r.Errorf("the runs are %v, want %v", got, want)
	}
}

func TestPruningSparesWorkAndConversations(t *testing.T) {
	r := newRig(t, func(request) reply { return reply{text: "Hello."} })
	r.runToItsEnd(givesOne, engine.Done)
	r.runToItsEnd(failsNow, engine.Failed)
	waiting := r.runToItsEnd(twoCommands, engine.Waiting)
	chat, _ := r.open("", session.Options{})
	turn := r.say(chat, "Hi.").Run
	r.check(chat.Close())

	var pruned archive.Cleanup
	var pruneErr error
	running, _ := r.open("", session.Options{
		Purpose: config.ForRun, Chain: r.write("c.json", twoCommands),
		Ask: func(ctx context.Context, _ string, _ engine.Question) (engine.Answer, error) {
			if pruned.Deleted == nil {
				pruned, pruneErr = r.otherProcess().Archive().PruneRuns(ctx, "", time.Now())
			}
			return engine.Answer{Approved: true}, nil
		},
	})
	result, err := running.Run(t.Context(), "")
	r.check(errors.Join(err, pruneErr))

	var reasons []archive.Hold
	for _, run := range pruned.Spared {
		reasons = append(reasons, run.Reason)
	}
	if want := []archive.Hold{archive.HeldWaiting, archive.HeldConversation, archive.HeldRunning}; len(pruned.Deleted) != 2 || !slices.Equal(reasons, want) {
		t.Errorf("deleted %v, and spared %v; want two, and %v", pruned.Deleted, reasons, want)
	}
	r.wantRuns(waiting, turn, result.Run)
	if open := r.approvals(); len(open) != 1 {
		t.Errorf("the open questions are %v, want the waiting run's", open)
	}
}

func TestPruningGoesByFolderAndByLastActivity(t *testing.T) {
	r := newRig(t, nil)
	r.runToItsEnd(givesOne, engine.Done)
	resumed := r.runToItsEnd(failsNow, engine.Failed)
	here := r.dir
	r.dir = t.TempDir()
	elsewhere := r.runToItsEnd(givesOne, engine.Done)
	cutoff := time.Now()
	s, err := r.otherProcess().OpenRun(t.Context(), resumed, session.Options{})
	r.check(err)
	_, err = s.Resume(t.Context())
	r.wantError(err, "int")
	r.check(s.Close())

	_, err = r.otherProcess().Archive().PruneRuns(t.Context(), here, cutoff)
	r.check(err)
	r.wantRuns(resumed, elsewhere)
}

func TestDeletingRunsBeginsOnlyIfAllMayGo(t *testing.T) {
	r := newRig(t, nil)
	done, waiting := r.runToItsEnd(givesOne, engine.Done), r.runToItsEnd(twoCommands, engine.Waiting)
	_, err := r.otherProcess().Archive().DeleteRuns(t.Context(), done, waiting)
	r.wantError(err, waiting+" is waiting", "catena sessions delete")
	if _, err := r.otherProcess().Archive().DeleteRuns(t.Context(), done, "../unknown"); !errors.Is(err, session.ErrNotFound) {
		t.Errorf("an unknown run gave %v", err)
	}
	r.wantRuns(done, waiting)
}

func TestRunsThatShareASessionAreSparedAsAConversation(t *testing.T) {
	r := newRig(t, nil)
	s, home := r.open("", session.Options{Purpose: config.ForRun, Chain: r.write("c.json", givesOne)})
	first, firstErr := s.Run(t.Context(), "")
	second, secondErr := s.Run(t.Context(), "")
	r.check(errors.Join(firstErr, secondErr, s.Close()))

	_, err := home.Archive().DeleteRuns(t.Context(), first.Run)
	r.wantError(err, "catena sessions delete "+s.ID())
	_, err = home.Archive().PruneRuns(t.Context(), "", time.Now())
	r.check(err)
	r.wantRuns(first.Run, second.Run)
}

func TestASessionGoesWithItsRun(t *testing.T) {
	r := newRig(t, nil)
	s, home := r.open("", session.Options{Purpose: config.ForRun, Chain: r.write("c.json", givesOne)})
	only, runErr := s.Run(t.Context(), "")
	saved, saveErr := s.SaveFile("page.html", nil)
	r.check(errors.Join(runErr, saveErr, s.Close()))

	_, err := home.Archive().DeleteRuns(t.Context(), only.Run, only.Run)
	r.check(err)
	for _, path := range []string{saved, filepath.Join(r.homeDir, "locks", s.ID())} {
		if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s is left: %v", path, err)
		}
	}
	if _, err := home.Archive().FindSession(s.ID(), r.dir); !errors.Is(err, session.ErrNotFound) {
		t.Errorf("looking for the session gave %v", err)
	}
}

func TestTwoPrunesAtOnceDeleteEachRunOnce(t *testing.T) {
	r := newRig(t, nil)
	const runs = 8
	for range runs {
		r.runToItsEnd(givesOne, engine.Done)
	}
	var done [2]archive.Cleanup
	var errs [2]error
	var group sync.WaitGroup
	for i := range done {
		home := r.otherProcess()
		group.Go(func() { done[i], errs[i] = home.Archive().PruneRuns(t.Context(), "", time.Now()) })
	}
	group.Wait()
	r.check(errors.Join(errs[:]...))
	if len(done[0].Deleted)+len(done[1].Deleted) != runs || len(done[0].Spared)+len(done[1].Spared) != 0 {
		t.Errorf("they did %+v", done)
	}
}
