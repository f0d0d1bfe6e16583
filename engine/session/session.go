package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/conversation"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/internal/mcpclient"
	"github.com/catena/catena/engine/internal/panics"
	"github.com/catena/catena/engine/internal/toolsets/shell"
)

// A Session is a line of runs that share a history. While it is open no other
// process can write to it. It is safe for concurrent use, and runs one thing at a time.
type Session struct {
	home *Home
	id   string
	opts Options
	// resumes is the run that the session was opened for, if any.
	resumes string

	// life ends when the session closes, and takes its run and its warming up with it.
	life    context.Context
	end     context.CancelFunc
	running chan struct{} // holds a token during a run

	// Only the holder of the token touches these.
	state  *conversation.State // nil until it is read from the journal
	warned map[string]bool
	// toldChanges is the last notice about what has changed in a trusted project.
	toldChanges string
	// lastChain is the session's chain as this process last ran it, or nil.
	lastChain *chains.Bundle
	// finished says that this process has seen a run to an end other than waiting for a person.
	finished bool

	jobs    shell.Jobs
	servers *mcpclient.Group

	outlines outlines
	queue    messageQueue
	lua      luaState

	prepared   sync.Once
	opened     time.Time
	discovered chan struct{} // closed when the models have been listed; nil if they are not asked for

	choosing sync.Mutex
	choices  map[string]string // replaced, never changed

	mu     sync.Mutex
	row    journal.Session
	stored bool
	lock   *journal.Lock
	writer *journal.Writer
}

// NewSession starts a session. It returns at once: the journal is opened
// later, and a failure there is reported by the first run.
func (h *Home) NewSession(opts Options) (*Session, error) {
	opts.Dir = effects.Canonical(opts.Dir)
	if info, err := os.Stat(opts.Dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the project folder %s does not exist", opts.Dir)
	}
	if err := opts.checkSandbox(); err != nil {
		return nil, err
	}
	s := h.newSession(journal.Session{
		ID: journal.NewID(), Dir: opts.Dir, Conversation: opts.isConversation(), Updated: time.Now().UnixMicro(),
		Choices: opts.firstChoices(),
	}, opts)
	s.state = &conversation.State{}
	h.register(s)
	if opts.purpose() == config.ForChat {
		s.Prepare()
	}
	return s, nil
}

// OpenSession opens a stored session.
func (h *Home) OpenSession(ctx context.Context, id string, opts Options) (*Session, error) {
	store, err := h.store()
	if err != nil {
		return nil, err
	}
	row, err := store.Session(id)
	if err != nil {
		return nil, err
	}
	if opts.Dir == "" {
		opts.Dir = row.Dir
	}
	opts.Dir = effects.Canonical(opts.Dir)
	s := h.newSession(row, opts)
	s.stored = true
	if err := s.attach(ctx); err != nil {
		s.end()
		return nil, fmt.Errorf("session %s: %w", id, err)
	}
	// Whoever held the lock may have changed the session, or deleted it.
	if s.row, err = store.Session(id); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.choices = restoredChoices(s.row.Choices, opts)
	if err := s.keepSandboxed(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	h.register(s)
	return s, nil
}

// ActiveSession opens the session that the terminal chat goes on with in a
// folder, and starts one if there is none.
func (h *Home) ActiveSession(ctx context.Context, opts Options) (*Session, error) {
	store, err := h.store()
	if err != nil {
		return nil, err
	}
	opts.Dir = effects.Canonical(opts.Dir)
	id, err := store.ActiveSession(opts.Dir)
	if err != nil {
		return nil, err
	}
	if s, err := h.OpenSession(ctx, id, opts); !errors.Is(err, ErrNotFound) {
		return s, err
	}
	return h.NewActiveSession(ctx, opts)
}

// NewActiveSession starts a session and makes it the one that [Home.ActiveSession] opens in its folder.
func (h *Home) NewActiveSession(ctx context.Context, opts Options) (*Session, error) {
	store, err := h.store()
	if err != nil {
		return nil, err
	}
	s, err := h.NewSession(opts)
	if err != nil {
		return nil, err
	}
	if err = s.attach(ctx); err == nil {
		err = store.SetActiveSession(s.opts.Dir, s.id)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (h *Home) newSession(row journal.Session, opts Options) *Session {
	s := &Session{home: h, id: row.ID, row: row, opts: opts, running: make(chan struct{}, 1), warned: map[string]bool{}}
	s.opened, s.choices = time.Now(), restoredChoices(row.Choices, opts)
	s.servers = h.resources.MCPGroup(opts.Effects(), opts.Changed)
	s.servers.Attended = opts.Ask != nil
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

func (h *Home) register(s *Session) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.open[s.id] = s
	if s.opts.Purpose == config.ForEditor {
		s.discovered = make(chan struct{})
	}
}

// Prepare starts, in the background, what the first turn would otherwise wait
// for: the journal, MCP servers and the model's server, and for an editor the
// list of models. A new chat does so by itself. An editor's frontend calls it
// after its reply, which the work would hold up.
func (s *Session) Prepare() {
	s.prepared.Do(func() {
		ahead(func() { _ = s.attach(s.life) })
		ahead(s.warm)
		if s.discovered != nil {
			ahead(s.discover)
		}
	})
}

// ahead does work before it is needed. What goes wrong, a panic included, is left for whoever needs it to meet.
func ahead(work func()) {
	go func() { _ = panics.Catch(func() error { work(); return nil }) }()
}

// attach makes this process the session's writer, and stores the session if it is new.
func (s *Session) attach(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return errClosed
	}
	store, err := s.home.store()
	if err != nil {
		return err
	}
	if s.lock == nil {
		if s.lock, err = store.Lock(ctx, s.id); err != nil {
			return err
		}
		s.writer = store.Writer(s.id)
	}
	if !s.stored {
		err = store.CreateSession(s.row)
		s.stored = err == nil
	}
	return err
}

// ID returns the session's id.
func (s *Session) ID() string { return s.id }

// WorkDir returns the folder that relative paths start from.
func (s *Session) WorkDir() string { return s.current().workDir() }

// Info describes the session.
func (s *Session) Info() archive.Info {
	s.mu.Lock()
	defer s.mu.Unlock()
	return archive.InfoOf(s.row)
}

// Close cancels the run that is going on, waits for it, stops the background
// commands and MCP servers, and frees the session for other processes.
func (s *Session) Close() (err error) {
	if s.opts.isConversation() {
		_ = s.attach(s.life) // its id has been handed out, so it must be there to open again
	}
	s.end()
	s.running <- struct{}{}
	defer func() { <-s.running }()
	s.jobs.Close()
	s.servers.Close()

	s.home.mu.Lock()
	if s.home.open[s.id] == s {
		delete(s.home.open, s.id)
	}
	s.home.mu.Unlock()

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lock != nil {
		err, s.lock = errors.Join(s.removeSandboxTemp(), s.lock.Release()), nil
	}
	return err
}

// exclusively runs work as the session's one run, on a context that also ends with the session.
func (s *Session) exclusively(ctx context.Context, work func(context.Context) (Result, error)) (Result, error) {
	select {
	case s.running <- struct{}{}:
		defer func() { <-s.running }()
	default:
		return notStarted(ErrBusy)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	var result Result
	var err error
	if bug := panics.Catch(func() error { result, err = work(ctx); return nil }); bug != nil {
		s.state = nil // it may be half changed
		return notStarted(bug)
	}
	s.finished = result.Outcome != engine.Waiting
	if s.state != nil {
		result.Usage = s.usage()
	}
	return result, err
}

// ready attaches the session and reads its conversation, if that is yet to be done.
func (s *Session) ready() error {
	if err := s.attach(s.life); err != nil || s.state != nil {
		return err
	}
	store, err := s.home.store()
	if err != nil {
		return err
	}
	state, err := conversation.Derive(func(apply func(journal.Record)) error {
		return store.Read(journal.Selection{Session: s.id, Wanted: conversation.Reads}, apply)
	})
	if err != nil {
		return err
	}
	s.state = state
	return nil
}

// SaveFile writes a file in home that only the user can read, and returns its
// path. The file is deleted with the session. A [Command] may call it.
func (s *Session) SaveFile(name string, data []byte) (string, error) {
	dir := s.home.archive.FilesDir(s.id)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(dir, filepath.Base(name))
	return path, os.WriteFile(path, data, 0o600)
}
