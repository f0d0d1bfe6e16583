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
	t, err := a.openThread(req.Cwd, req.McpServers, a.home.NewSession)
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
	t, err := a.reopen(ctx, req.SessionId, req.Cwd, req.McpServers)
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
	t, err := a.reopen(ctx, req.SessionId, req.Cwd, req.McpServers)
	if err != nil {
		return sdk.ResumeSessionResponse{}, err
	}
	now := t.introduce(ctx)
	return sdk.ResumeSessionResponse{ConfigOptions: now.options, Modes: now.modes}, nil
}

// reopen gives the thread of a stored session, which may be open here already.
func (a *agent) reopen(ctx context.Context, id sdk.SessionId, cwd string, servers []sdk.McpServer) (*thread, error) {
	if t, err := a.thread(id); err == nil {
		return t, nil
	}
	return a.openThread(cwd, servers, func(opts session.Options) (*session.Session, error) {
		s, err := a.home.OpenSession(ctx, string(id), opts)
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
	if info, err := os.Stat(cwd); err != nil || !info.IsDir() || !filepath.IsAbs(cwd) {
		return nil, rpcError(codeInvalidParams, "cwd must be the absolute path of an existing folder, and %q is not.", cwd)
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
	a.mu.Lock()
	t := a.threads[req.SessionId]
	delete(a.threads, req.SessionId)
	a.mu.Unlock()
	if t == nil {
		return sdk.CloseSessionResponse{}, errNotOpen(req.SessionId)
	}
	return sdk.CloseSessionResponse{}, t.close()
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
			SessionId: sdk.SessionId(info.ID),
			Cwd:       info.Dir,
			UpdatedAt: new(info.Updated.UTC().Format(time.RFC3339)),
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
