package archive

import (
	"encoding/json"
	"time"

	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/trace"
)

// Info describes a conversation.
type Info struct {
	ID      string    `json:"id"`
	Dir     string    `json:"dir"`
	Title   string    `json:"title"`
	Updated time.Time `json:"updated"`

	folders string // as stored, which keeps an Info comparable
}

// Folders lists those that an editor has added to the conversation's project.
func (i Info) Folders() []string { return ReadFolders(i.folders) }

// FoldersKey is the choice under which a session stores its project's other folders, as a JSON array.
const FoldersKey = "folders"

// ReadFolders reads the choice under [FoldersKey].
func ReadFolders(list string) (folders []string) {
	if list != "" {
		_ = json.Unmarshal([]byte(list), &folders) // what cannot be read opens no folder
	}
	return folders
}

// A Query picks a page of conversations. The zero Query picks all.
type Query struct {
	Dir    string
	Cursor string
	Limit  int
}

// Sessions lists conversations, newest first, with the cursor of the next page
// if there is one. One that has had no turn is listed only while it is open here.
func (a *Archive) Sessions(q Query) (list []Info, next string, err error) {
	store, err := a.store()
	if err != nil {
		return nil, "", err
	}
	query := journal.SessionQuery{Dir: folderFilter(q.Dir), Cursor: q.Cursor, Limit: q.Limit, Open: a.openHere()}
	rows, next, err := store.Sessions(query)
	return a.shownInfo(rows...), next, err
}

// shownInfo hides what was not known as a secret when a title was stored.
func (a *Archive) shownInfo(rows ...journal.Session) []Info {
	r, list := redact.New(a.resources.Secrets()...), make([]Info, len(rows))
	for i, row := range rows {
		row.Title = r.Text(row.Title)
		list[i] = InfoOf(row)
	}
	return list
}

// InfoOf describes a stored session.
func InfoOf(row journal.Session) Info {
	return Info{ID: row.ID, Dir: row.Dir, Title: row.Title, Updated: time.UnixMicro(row.Updated), folders: row.Choices[FoldersKey]}
}

// A RunQuery picks the latest runs. The zero RunQuery picks all but the cases of evals.
type RunQuery struct {
	Dir   string
	Limit int
	// Cases adds the runs that evals have made.
	Cases bool
}

// Runs lists runs, turns included, newest first.
func (a *Archive) Runs(q RunQuery) ([]trace.RunInfo, error) {
	store, err := a.store()
	if err != nil {
		return nil, err
	}
	latest := store.RunsButCases
	if q.Cases {
		latest = store.Runs
	}
	rows, err := latest(folderFilter(q.Dir), q.Limit)
	list := make([]trace.RunInfo, len(rows))
	later := map[string]bool{} // sessions that have gone on since
	for i, row := range rows {
		list[i] = RunInfoOf(store, row.Run, row.Dir, later[row.SessionID])
		later[row.SessionID] = true
	}
	return list, err
}

// RunInfoOf describes a stored run. superseded says that its session has gone on, or is open to nobody else.
func RunInfoOf(store *journal.Journal, run journal.Run, dir string, superseded bool) trace.RunInfo {
	info := trace.RunInfo{ID: run.ID, Session: run.SessionID, Dir: dir, Chain: run.Chain, Status: run.Outcome, Started: time.UnixMicro(run.Started)}
	info.Tokens, info.USD = run.Usage().Tokens(), run.Usage().Cost()
	switch {
	case run.Outcome != "":
		info.Ended = time.UnixMicro(run.Ended)
	case !superseded && store.IsLocked(run.SessionID):
		info.Status = trace.Running
	default:
		info.Status = trace.Interrupted
	}
	return info
}

// folderFilter is canonical for a query, in which "" means every folder.
func folderFilter(dir string) string {
	if dir == "" {
		return ""
	}
	return effects.Canonical(dir)
}
