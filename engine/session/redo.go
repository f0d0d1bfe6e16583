package session

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/internal/host"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/trace"
)

// ErrNoneFailed refuses to try the failed items of a run that has none.
var ErrNoneFailed = errors.New("no item of it has failed")

// A lineage says which run a run was made from, to reuse its work.
type lineage struct {
	Run string `json:"run"`
	// First is the run at the start of the line. All the runs that share it draw on each other.
	First string `json:"first"`
	// Failed says that the failed items get another try.
	Failed bool `json:"failed,omitempty"`
}

// RerunEdited makes a new run of the options' Chain on the input of another, and returns its session
// for [Session.Resume]. It takes over each reply whose request is unchanged, and each call that changed
// something if its address and arguments are the same. It asks before it repeats any other.
// The options' Vars replace the old run's of the same names.
func (h *Home) RerunEdited(runID string, opts Options) (*Session, error) {
	old, err := h.recallToRerun(runID, nil)
	if err != nil {
		return nil, err
	}
	return h.redo(old, false, opensRun, opts)
}

// RerunFailed is [Home.RerunEdited] for a run's failed items, which get fresh replies in place of those
// that they failed on. Without a Chain, the other items and all that came before them stay as they are.
func (h *Home) RerunFailed(runID string, opts Options) (*Session, error) {
	items := host.NewFailedItems()
	old, err := h.recallToRerun(runID, items.Take)
	switch {
	case err != nil:
		return nil, err
	case !items.Settle():
		return nil, fmt.Errorf("run %s: %w", runID, ErrNoneFailed)
	case opts.Chain != "":
		return h.redo(old, true, opensRun, opts)
	}
	return h.redo(old, true, items.Stands, opts)
}

// opensRun picks the records that give a run its input.
func opensRun(event engine.Event) bool {
	switch e := event.(type) {
	case engine.RunStarted, engine.SecretsFound:
		return event.Address() == ""
	case journal.Withheld:
		return e.Of == engine.RunStarted{}.Type()
	}
	return false
}

// redo makes a run that starts with some of another's records.
func (h *Home) redo(old storedRun, failed bool, keep func(engine.Event) bool, opts Options) (*Session, error) {
	from := &lineage{Run: old.row.ID, First: old.row.ID, Failed: failed}
	if earlier := old.launch.Lineage; earlier != nil {
		from.First = earlier.First
	}
	line, err := h.lineOf(from.First, old.launch.Options.Dir)
	if err != nil {
		return nil, err
	}
	for _, run := range line { // it could make a change that the new run would not know of
		if archive.RunInfoOf(old.store, run, old.launch.Options.Dir, false).Status == trace.Running {
			return nil, fmt.Errorf("run %s is still running: let it end, or stop it", run.ID)
		}
	}
	var records journal.Positions
	err = old.reader.Scan(func(r journal.Stored) {
		if keep(r.Event) {
			records.Add(r.Position)
		}
	})
	if err := cmp.Or(err, old.past.Err()); err != nil {
		return nil, err
	}
	next, err := h.relaunch(old, opts)
	if err == nil && opts.Chain == "" {
		err = h.checkVarsOf(next, opts.Vars)
	}
	if err != nil {
		return nil, err
	}
	next.launch.Lineage = from
	return h.adoptRun(next, old, records, opts)
}
