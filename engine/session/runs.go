package session

import (
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
)

// A run that has no [engine.Outcome] yet has one of these as its status.
const (
	Running engine.Outcome = "running"
	// Interrupted is the status of a run whose process died.
	Interrupted engine.Outcome = "interrupted"
)

// RunInfo describes a run.
type RunInfo struct {
	ID      string         `json:"id"`
	Session string         `json:"session"`
	Dir     string         `json:"dir"`
	Chain   string         `json:"chain"`
	Status  engine.Outcome `json:"status"`
	Started time.Time      `json:"started"`
	Ended   time.Time      `json:"ended,omitzero"`
}

// A RunQuery picks the latest runs. The zero RunQuery picks all.
type RunQuery struct {
	Dir   string
	Limit int
}

// Runs lists runs, turns included, newest first.
func (h *Home) Runs(q RunQuery) ([]RunInfo, error) {
	store, err := h.store()
	if err != nil {
		return nil, err
	}
	rows, err := store.Runs(folderFilter(q.Dir), q.Limit)
	list := make([]RunInfo, len(rows))
	later := map[string]bool{} // sessions that have gone on since
	for i, row := range rows {
		list[i] = runInfoOf(store, row.Run, row.Dir, later[row.SessionID])
		later[row.SessionID] = true
	}
	return list, err
}

func runInfoOf(store *journal.Journal, run journal.Run, dir string, superseded bool) RunInfo {
	info := RunInfo{ID: run.ID, Session: run.SessionID, Dir: dir, Chain: run.Chain, Status: run.Outcome, Started: time.UnixMicro(run.Started)}
	switch {
	case run.Outcome != "":
		info.Ended = time.UnixMicro(run.Ended)
	case !superseded && store.IsLocked(run.SessionID):
		info.Status = Running
	default:
		info.Status = Interrupted
	}
	return info
}
