package acp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/session"
)

const sessionsPerPage = 100

func (a *agent) newSession(ctx context.Context, req sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	if err := a.requireSetup(ctx, req.Cwd); err != nil {
		return sdk.NewSessionResponse{}, err
	}
	added, err := additionsOf(req.AdditionalDirectories, req.SystemPrompt)
	if err != nil {
		return sdk.NewSessionResponse{}, err
	}
	t, err := a.openThread(req.Cwd, req.McpServers, a.home.NewSession)
	if err == nil {
		err = added.applyTo(t.session)
	}
	if err != nil {
		return sdk.NewSessionResponse{}, err
	}
	now := t.introduce(ctx)
	return sdk.NewSessionResponse{SessionId: t.id, ConfigOptions: now.options, Modes: now.modes}, nil
}

func (a *agent) loadSession(ctx context.Context, req sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	if strings.Contains(string(req.SessionId), "/") {
		return sdk.LoadSessionResponse{}, a.loadChild(ctx, req.SessionId)
	}
	t, err := a.reopen(ctx, sdk.ResumeSessionRequest{
		SessionId: req.SessionId, Cwd: req.Cwd, McpServers: req.McpServers,
		AdditionalDirectories: req.AdditionalDirectories, SystemPrompt: req.SystemPrompt,
	})
	if err == nil {
		err = t.replay(ctx)
	}
	if err != nil {
		return sdk.LoadSessionResponse{}, err
	}
	now := t.introduce(ctx)
	return sdk.LoadSessionResponse{ConfigOptions: now.options, Modes: now.modes}, nil
}

func (a *agent) resumeSession(ctx context.Context, req sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	t, err := a.reopen(ctx, req)
	if err != nil {
		return sdk.ResumeSessionResponse{}, err
	}
	now := t.introduce(ctx)
	return sdk.ResumeSessionResponse{ConfigOptions: now.options, Modes: now.modes}, nil
}

// reopen gives the thread of a stored session, which may be open here already.
func (a *agent) reopen(ctx context.Context, req sdk.ResumeSessionRequest) (*thread, error) {
	added, err := additionsOf(req.AdditionalDirectories, req.SystemPrompt)
	if err != nil {
		return nil, err
	}
	t, err := a.thread(req.SessionId)
	if err != nil {
		t, err = a.openStored(ctx, req)
	}
	if err != nil {
		return nil, err
	}
	return t, added.applyTo(t.session)
}

func (a *agent) openStored(ctx context.Context, req sdk.ResumeSessionRequest) (*thread, error) {
	return a.openThread(req.Cwd, req.McpServers, func(opts session.Options) (*session.Session, error) {
		s, err := a.home.OpenSession(ctx, string(req.SessionId), opts)
		if errors.Is(err, session.ErrLocked) {
			// Zed keeps a thread's process until another thread has opened.
			err = fmt.Errorf("%w. If it is the thread you were just in, start a new one, then pick it again", err)
		}
		return s, err
	})
}

func (a *agent) openThread(cwd string, servers []sdk.McpServer, open func(session.Options) (*session.Session, error)) (*thread, error) {
	offers := a.offers.Load()
	if offers == nil {
		return nil, errNotInitialized()
	}
	if err := checkFolder("cwd", cwd); err != nil {
		return nil, err
	}
	t := &thread{agent: a, offers: offers}
	opts := a.opts.Session
	opts.Dir, opts.Show, opts.Ask, opts.Workspace = cwd, t.show, t.ask, t.workspace
	opts.Questions, opts.Changed = offers.forms(), t.settingsChanged
	opts.MCPServers = slices.Concat(opts.MCPServers, mcpServers(servers))
	s, err := open(opts)
	if err != nil {
		return nil, err
	}
	t.id, t.session = sdk.SessionId(s.ID()), s
	t.transcript = newTranscript(a.notify, t.id, offers)
	t.transcript.outline = s.Outline
	a.mu.Lock()
	defer a.mu.Unlock()
	a.threads[t.id] = t
	return t, nil
}

func checkFolder(field, path string) error {
	if info, err := os.Stat(path); err != nil || !info.IsDir() || !filepath.IsAbs(path) {
		return rpcError(codeInvalidParams, "%s must be the absolute path of an existing folder, and %q is not.", field, path)
	}
	return nil
}

func (a *agent) thread(id sdk.SessionId) (*thread, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if t, ok := a.threads[id]; ok {
		return t, nil
	}
	return nil, errNotOpen(id)
}

func errNotInitialized() error {
	return rpcError(codeInvalidRequest, "Send initialize before opening a session.")
}

func errNotOpen(id sdk.SessionId) error {
	return rpcError(codeNotFound, "Session %q is not open. Load it, or start a new thread.", id)
}

func (a *agent) closeSession(_ context.Context, req sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	t := a.takeThread(req.SessionId)
	if t == nil {
		return sdk.CloseSessionResponse{}, errNotOpen(req.SessionId)
	}
	return sdk.CloseSessionResponse{}, t.close()
}

// takeThread removes a thread from the open ones, and gives nil if it was not among them.
func (a *agent) takeThread(id sdk.SessionId) *thread {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := a.threads[id]
	delete(a.threads, id)
	return t
}

// deleteSession succeeds for a session that is not there, as the protocol asks.
func (a *agent) deleteSession(ctx context.Context, req sdk.DeleteSessionRequest) (reply sdk.DeleteSessionResponse, _ error) {
	if t := a.takeThread(req.SessionId); t != nil {
		if err := t.close(); err != nil {
			return reply, err
		}
	}
	if err := a.home.Archive().DeleteSession(ctx, string(req.SessionId)); !errors.Is(err, session.ErrNotFound) {
		return reply, err
	}
	return reply, nil
}

func (a *agent) setTitle(_ context.Context, req sdk.UnstableSetSessionTitleRequest) (sdk.UnstableSetSessionTitleResponse, error) {
	title, err := a.home.Rename(string(req.SessionId), req.Title)
	return sdk.UnstableSetSessionTitleResponse{Title: oneLine(title)}, err
}

func (a *agent) cancel(_ context.Context, req sdk.CancelNotification) (struct{}, error) {
	if t, err := a.thread(req.SessionId); err == nil {
		t.interrupt()
	}
	return struct{}{}, nil
}

func (a *agent) listSessions(_ context.Context, req sdk.ListSessionsRequest) (sdk.ListSessionsResponse, error) {
	query := archive.Query{Limit: sessionsPerPage}
	if req.Cwd != nil {
		query.Dir = *req.Cwd
	}
	if req.Cursor != nil {
		query.Cursor = *req.Cursor
	}
	list, next, err := a.home.Archive().Sessions(query)
	if offers := a.offers.Load(); offers != nil && offers.displayTerminal {
		// Zed loads a listed thread in a new process, while this one holds its lock.
		// The empty thread that it opens at start-up would head the list, and fail.
		list = slices.DeleteFunc(list, func(info archive.Info) bool { return info.Title == "" })
	}
	page := sdk.ListSessionsResponse{Sessions: make([]sdk.SessionInfo, len(list))}
	for i, info := range list {
		page.Sessions[i] = sdk.SessionInfo{
			SessionId:             sdk.SessionId(info.ID),
			Cwd:                   info.Dir,
			AdditionalDirectories: info.Folders(),
			UpdatedAt:             new(info.Updated.UTC().Format(time.RFC3339)),
		}
		if info.Title != "" {
			page.Sessions[i].Title = new(oneLine(info.Title))
		}
	}
	if next != "" {
		page.NextCursor = &next
	}
	return page, err
}
