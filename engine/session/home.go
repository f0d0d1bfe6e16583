// Package session is how frontends and Go programs use Catena: open a [Home],
// drive a [Session], and read its events. Nothing is opened before its first use.
package session

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/internal/telemetry"
)

var (
	// ErrNotFound marks a session or run that does not exist.
	ErrNotFound = journal.ErrNotFound
	// ErrLocked marks a session that is open elsewhere.
	ErrLocked = journal.ErrLocked
	// ErrBusy refuses a second run while one is going on in the same session.
	ErrBusy = errors.New("a turn is already running in this session: wait for it to end, or cancel it")

	errClosed = errors.New("the session is closed")
)

// A Home opens a user's sessions, and reads and answers their runs. It is safe for concurrent use.
type Home struct {
	config    config.Folder
	resources *effects.Resources

	archive   *archive.Archive
	telemetry *telemetry.File

	opening sync.Mutex
	journal *journal.Journal
	closed  bool

	mu   sync.Mutex
	open map[string]*Session
}

// Open returns the user's home: $CATENA_HOME, or else ~/.catena.
func Open() (*Home, error) {
	home, err := config.FindHome()
	if err != nil {
		return nil, err
	}
	return OpenAt(home.Dir), nil
}

// OpenAt returns the home in a folder, which is made when something is first stored.
func OpenAt(dir string) *Home {
	h := &Home{config: config.Folder{Dir: dir}, telemetry: telemetry.In(dir), open: map[string]*Session{}}
	h.resources = effects.NewResources(h.config, h.store)
	h.archive = archive.New(dir, h.resources, h.store, h.storedOpen)
	return h
}

// Config returns the home's settings and files.
func (h *Home) Config() config.Folder { return h.config }

// Archive lists, forks and deletes what the home has stored.
func (h *Home) Archive() *archive.Archive { return h.archive }

// Resources gives what the home's runs share. It is for the engine's own packages, such as doctor.
func (h *Home) Resources() *effects.Resources { return h.resources }

// Close closes the sessions that are open, and then the journal.
func (h *Home) Close() (err error) {
	for _, s := range h.openSessions() {
		err = errors.Join(err, s.Close())
	}
	h.resources.Close()
	h.opening.Lock()
	defer h.opening.Unlock()
	if h.journal != nil {
		err = errors.Join(err, h.journal.Close())
	}
	h.journal, h.closed = nil, true
	return err
}

func (h *Home) openSessions() []*Session {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Values(h.open))
}

// storedOpen gives the ids of the sessions that are open here, each of which it stores if it is new.
func (h *Home) storedOpen() (ids []string) {
	for _, s := range h.openSessions() {
		if s.attach(context.Background()) == nil {
			ids = append(ids, s.id)
		}
	}
	return ids
}

// store opens the journal. A failure is not remembered, since its cause may be mended.
func (h *Home) store() (_ *journal.Journal, err error) {
	h.opening.Lock()
	defer h.opening.Unlock()
	if h.closed {
		return nil, errClosed
	}
	if h.journal == nil {
		h.journal, err = journal.Open(h.config.Dir)
	}
	return h.journal, err
}
