package session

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
)

// ErrAmbiguous marks a name that fits several sessions.
var ErrAmbiguous = errors.New("it fits several sessions")

// FindSession finds a session by its id, the start of its id, or the whole
// title of a conversation in dir.
func (h *Home) FindSession(name, dir string) (Info, error) {
	const listed = 5
	store, err := h.store()
	if err != nil {
		return Info{}, err
	}
	if row, err := store.Session(name); name == "" || !errors.Is(err, ErrNotFound) {
		return h.shownInfo(row)[0], err
	}
	rows, err := store.SessionsByTitle(effects.Canonical(dir), name, listed)
	if err == nil && len(rows) == 0 {
		rows, err = store.SessionsByPrefix(name, listed)
	}
	switch {
	case err != nil:
		return Info{}, err
	case len(rows) == 0:
		return Info{}, fmt.Errorf("session %q: %w", name, ErrNotFound)
	case len(rows) == 1:
		return h.shownInfo(rows[0])[0], nil
	}
	ids := make([]string, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
	}
	return Info{}, fmt.Errorf("session %q: %w, such as %s", name, ErrAmbiguous, strings.Join(ids, ", "))
}

// Active describes the session that [Home.ActiveSession] would open, without opening it.
func (h *Home) Active(dir string) (Info, error) {
	store, err := h.store()
	if err != nil {
		return Info{}, err
	}
	id, err := store.ActiveSession(effects.Canonical(dir))
	if err != nil {
		return Info{}, err
	}
	if id == "" {
		return Info{}, fmt.Errorf("this folder's active session: %w", ErrNotFound)
	}
	row, err := store.Session(id)
	return h.shownInfo(row)[0], err
}

// Activate makes a conversation the active one of its own folder.
func (h *Home) Activate(id string) error {
	store, row, err := h.conversation(id)
	if err != nil {
		return err
	}
	return store.SetActiveSession(row.Dir, id)
}

func (h *Home) conversation(id string) (store *journal.Journal, row journal.Session, err error) {
	if store, err = h.store(); err != nil {
		return nil, row, err
	}
	if row, err = store.Session(id); err == nil && !row.Conversation {
		err = fmt.Errorf("session %s holds one run, not a conversation: see `catena runs` and `catena resume`", id)
	}
	return store, row, err
}

// CreateSession stores an empty conversation without opening it. With no title it takes its first prompt's.
func (h *Home) CreateSession(dir, title string) (Info, error) {
	store, err := h.store()
	if err != nil {
		return Info{}, err
	}
	row := newConversation(effects.Canonical(dir), title)
	return infoOf(row), store.CreateSession(row)
}

func newConversation(dir, title string) journal.Session {
	title = conversation.Title(engine.RunStarted{Typed: title})
	return journal.Session{ID: journal.NewID(), Dir: dir, Conversation: true, Title: title, Updated: time.Now().UnixMicro()}
}

// Fork copies a conversation as it stands, even one that is open elsewhere,
// with its choices and its plan. With no title it is named after the original.
func (h *Home) Fork(id, title string) (Info, error) {
	store, from, err := h.conversation(id)
	if err != nil {
		return Info{}, err
	}
	fork := newConversation(from.Dir, title)
	if fork.Title == "" && from.Title != "" {
		fork.Title = strings.TrimSuffix(from.Title, " (fork)") + " (fork)"
	}
	fork.Choices = maps.Clone(from.Choices)
	planFile := h.planFile(infoOf(fork), nil)
	if fork.Choices[planFileKey] != "" {
		fork.Choices[planFileKey] = filepath.Base(planFile)
	}
	if err := copyFile(h.planFile(infoOf(from), from.Choices), planFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Info{}, err
	}
	if err := store.Fork(id, fork); err != nil {
		return Info{}, errors.Join(err, os.RemoveAll(planFile))
	}
	return infoOf(fork), nil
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
// typed prompts. The error for one that is open is [ErrLocked].
func (h *Home) DeleteSession(ctx context.Context, id string) (err error) {
	store, err := h.store()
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
	if err := h.removeSession(store, id); err != nil {
		return err
	}
	return store.Shrink()
}

// removeSession removes all that belongs to a session whose lock the caller holds.
func (h *Home) removeSession(store *journal.Journal, id string) error {
	row, err := store.Session(id)
	if err != nil {
		return err
	}
	// The files go first: if that fails, the session is still there to delete again.
	if err := errors.Join(os.RemoveAll(h.planFile(infoOf(row), row.Choices)), os.RemoveAll(h.filesDir(id)), h.typed().Forget(store, id)); err != nil {
		return err
	}
	return store.Delete(id)
}

func (h *Home) filesDir(id string) string {
	return filepath.Join(effects.Canonical(h.config.Dir), "sessions", id)
}

// SaveFile writes a file in home that only the user can read, and returns its
// path. The file is deleted with the session. A [Command] may call it.
func (s *Session) SaveFile(name string, data []byte) (string, error) {
	dir := s.home.filesDir(s.id)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(dir, filepath.Base(name))
	return path, os.WriteFile(path, data, 0o600)
}
