package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/conversation"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/internal/typed"
	"github.com/catena/catena/engine/internal/undo"
	"github.com/catena/catena/engine/internal/worktree"
	"github.com/catena/catena/engine/redact"
)

// ErrAmbiguous marks a name that fits several sessions.
var ErrAmbiguous = errors.New("it fits several sessions")

// FindSession finds a session by its id, the start of its id, or the whole
// title of a conversation in dir.
func (a *Archive) FindSession(name, dir string) (Info, error) {
	const listed = 5
	store, err := a.store()
	if err != nil {
		return Info{}, err
	}
	if row, err := store.Session(name); name == "" || !errors.Is(err, journal.ErrNotFound) {
		return a.shownInfo(row)[0], err
	}
	rows, err := store.SessionsByTitle(effects.Canonical(dir), name, listed)
	if err == nil && len(rows) == 0 {
		rows, err = store.SessionsByPrefix(name, listed)
	}
	switch {
	case err != nil:
		return Info{}, err
	case len(rows) == 0:
		return Info{}, fmt.Errorf("session %q: %w", name, journal.ErrNotFound)
	case len(rows) == 1:
		return a.shownInfo(rows[0])[0], nil
	}
	ids := make([]string, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
	}
	return Info{}, fmt.Errorf("session %q: %w, such as %s", name, ErrAmbiguous, strings.Join(ids, ", "))
}

// Active describes the session that the terminal chat goes on with in a folder.
func (a *Archive) Active(dir string) (Info, error) {
	store, err := a.store()
	if err != nil {
		return Info{}, err
	}
	id, err := store.ActiveSession(effects.Canonical(dir))
	if err != nil {
		return Info{}, err
	}
	if id == "" {
		return Info{}, fmt.Errorf("this folder's active session: %w", journal.ErrNotFound)
	}
	row, err := store.Session(id)
	return a.shownInfo(row)[0], err
}

// Activate makes a conversation the active one of its own folder.
func (a *Archive) Activate(id string) error {
	store, row, err := a.conversation(id)
	if err != nil {
		return err
	}
	return store.SetActiveSession(row.Dir, id)
}

func (a *Archive) conversation(id string) (store *journal.Journal, row journal.Session, err error) {
	if store, err = a.store(); err != nil {
		return nil, row, err
	}
	if row, err = store.Session(id); err == nil && !row.Conversation {
		err = fmt.Errorf("session %s holds one run, not a conversation: see `catena runs` and `catena resume`", id)
	}
	return store, row, err
}

// CreateSession stores an empty conversation without opening it. With no title it takes its first prompt's.
func (a *Archive) CreateSession(dir, title string) (Info, error) {
	store, err := a.store()
	if err != nil {
		return Info{}, err
	}
	row := newConversation(effects.Canonical(dir), title)
	return InfoOf(row), store.CreateSession(row)
}

func newConversation(dir, title string) journal.Session {
	title = conversation.Title(engine.RunStarted{Typed: title})
	return journal.Session{ID: journal.NewID(), Dir: dir, Conversation: true, Title: title, Updated: time.Now().UnixMicro()}
}

// Fork copies a conversation as it stands, even one that is open elsewhere,
// with its choices and its plan. With no title it is named after the original.
func (a *Archive) Fork(id, title string) (Info, error) { return a.fork(id, "", title) }

// ErrNoSuchTurn marks a number that is none of a conversation's turns.
var ErrNoSuchTurn = errors.New("no such turn")

// ForkAt is [Archive.Fork] for a conversation as it stood at the end of a turn. Turns
// count from 1, without those that were taken back. No file of the project changes.
func (a *Archive) ForkAt(id string, turn int, title string) (Info, error) {
	store, from, err := a.conversation(id)
	if err != nil {
		return Info{}, err
	}
	ledger, err := undo.ReadLedger(store, id, from.Dir, redact.Only()) // no title is shown
	if err != nil {
		return Info{}, err
	}
	if turn < 1 || turn > len(ledger.Turns) {
		return Info{}, fmt.Errorf("%w: %d; turns count from 1, and session %s has %d", ErrNoSuchTurn, turn, id, len(ledger.Turns))
	}
	runs := ledger.Turns[turn-1].Runs
	return a.fork(id, runs[len(runs)-1], title)
}

func (a *Archive) fork(id, lastRun, title string) (Info, error) {
	store, from, err := a.conversation(id)
	if err != nil {
		return Info{}, err
	}
	fork := newConversation(from.Dir, title)
	if fork.Title == "" && from.Title != "" {
		fork.Title = strings.TrimSuffix(from.Title, " (fork)") + " (fork)"
	}
	fork.Choices = maps.Clone(from.Choices)
	planFile := a.PlanFile(InfoOf(fork), nil)
	if fork.Choices[PlanFileKey] != "" {
		fork.Choices[PlanFileKey] = filepath.Base(planFile)
	}
	if err := copyFile(a.PlanFile(InfoOf(from), from.Choices), planFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Info{}, err
	}
	if err := store.Fork(id, lastRun, fork); err != nil {
		return Info{}, errors.Join(err, os.RemoveAll(planFile))
	}
	return InfoOf(fork), nil
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// DeleteSession removes a session with its runs, questions, plan, saved files and
// typed prompts. The error for one that is open is [journal.ErrLocked].
func (a *Archive) DeleteSession(ctx context.Context, id string) (err error) {
	store, err := a.store()
	if err != nil {
		return err
	}
	if _, err := store.Session(id); err != nil { // only a real id may name a lock file
		return err
	}
	lock, err := store.Lock(ctx, id)
	if err != nil {
		return fmt.Errorf("session %s: %w", id, err)
	}
	defer func() { err = errors.Join(err, lock.Release()) }()
	if err := a.removeSession(store, id); err != nil {
		return err
	}
	return store.Rebuild()
}

// removeSession removes all that belongs to a session whose lock the caller holds.
func (a *Archive) removeSession(store *journal.Journal, id string) error {
	row, err := store.Session(id)
	if err != nil {
		return err
	}
	// The files go first: if that fails, the session is still there to delete again.
	history := typed.History{Dir: a.dir}
	if err := errors.Join(os.RemoveAll(a.PlanFile(InfoOf(row), row.Choices)), worktree.Remove(a.FilesDir(id)), history.Forget(store, id)); err != nil {
		return err
	}
	return store.Delete(id)
}
