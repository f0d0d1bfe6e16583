package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine/session"
)

// An agent answers one editor. It sits on the SDK's plain connection, because
// the SDK's agent side cancels a running turn when a second prompt arrives, and
// has no hook in which to recover from a panic or to keep calls in order.
type agent struct {
	home *session.Home
	opts Options
	log  *slog.Logger
	// life ends when the editor has left.
	life   context.Context
	conn   *sdk.Connection
	in     *inbox
	out    *outbox
	offers atomic.Pointer[capabilities]
	// open counts the requests that are not answered yet.
	open sync.WaitGroup

	mu      sync.Mutex
	threads map[sdk.SessionId]*thread
	closing bool
}

// The error codes of JSON-RPC and ACP.
const (
	codeParse          = -32700
	codeInvalidRequest = -32600
	codeInvalidParams  = -32602
	codeInternal       = -32603
	codeNotFound       = -32002
	codeCancelled      = -32800
)

// rpcError puts everything in the message, which is the part that editors show as prose.
func rpcError(code int, format string, args ...any) *sdk.RequestError {
	return &sdk.RequestError{Code: code, Message: fmt.Sprintf(format, args...)}
}

// handle serves one request or notification.
func (a *agent) handle(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if a.in.oversized != nil {
		params = a.in.oversized
	}
	proceed := sync.OnceFunc(a.in.proceed)
	defer proceed()
	if a.in.notification {
		return nil, a.notified(ctx, method, params)
	}
	if !a.admit() {
		return nil, rpcError(codeCancelled, "Catena is shutting down.")
	}
	defer a.open.Done()
	// The SDK ends a request's context once it has written the response.
	a.open.Add(1)
	context.AfterFunc(ctx, a.open.Done)
	started := time.Now()
	result, err := a.guard(func() (any, error) { return a.dispatch(ctx, method, params, proceed) })
	a.log.Debug("handled", "method", method, "took", time.Since(started), "error", err)
	return result, toRPCError(err)
}

func (a *agent) notified(ctx context.Context, method string, params json.RawMessage) *sdk.RequestError {
	if method != sdk.AgentMethodSessionCancel {
		return sdk.NewMethodNotFound(method)
	}
	_, err := invoke(ctx, params, a.cancel)
	a.log.Debug("handled", "method", method, "error", err)
	return toRPCError(err)
}

func (a *agent) admit() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.closing {
		a.open.Add(1)
	}
	return !a.closing
}

// dispatch runs a method. The editor's next message waits until proceed is
// called or the method returns, which is how messages keep their order.
func (a *agent) dispatch(ctx context.Context, method string, params json.RawMessage, proceed func()) (any, error) {
	switch method {
	case sdk.AgentMethodInitialize:
		return invoke(ctx, params, a.initialize)
	case sdk.AgentMethodSessionSetConfigOption:
		return invoke(ctx, params, a.setOption)
	case sdk.AgentMethodSessionSetMode:
		return invoke(ctx, params, a.setMode)
	case sdk.AgentMethodSessionCancel:
		return invoke(ctx, params, a.cancel)
	case sdk.AgentMethodSessionPrompt:
		return invoke(ctx, params, func(ctx context.Context, req sdk.PromptRequest) (sdk.PromptResponse, error) {
			return a.prompt(ctx, req, proceed)
		})
	}
	proceed()
	switch method {
	case sdk.AgentMethodAuthenticate:
		return invoke(ctx, params, a.authenticate)
	case sdk.AgentMethodSessionNew:
		return invoke(ctx, params, a.newSession)
	case sdk.AgentMethodSessionLoad:
		return invoke(ctx, params, a.loadSession)
	case sdk.AgentMethodSessionResume:
		return invoke(ctx, params, a.resumeSession)
	case sdk.AgentMethodSessionList:
		return invoke(ctx, params, a.listSessions)
	case sdk.AgentMethodSessionClose:
		return invoke(ctx, params, a.closeSession)
	case sdk.AgentMethodSessionDelete:
		return invoke(ctx, params, a.deleteSession)
	case sdk.AgentMethodSessionSetTitle:
		return invoke(ctx, params, a.setTitle)
	case sdk.AgentMethodAuthStatus:
		return invoke(ctx, params, a.authStatus)
	}
	return nil, sdk.NewMethodNotFound(method)
}

func invoke[P, R any](ctx context.Context, params json.RawMessage, method func(context.Context, P) (R, error)) (any, error) {
	var req P
	if len(params) > 0 {
		if err := json.Unmarshal(params, &req); err != nil {
			return nil, rpcError(codeInvalidParams, "Invalid params: %v", err)
		}
	}
	return method(ctx, req)
}

// guard turns a panic into an error: an agent that exits takes the editor's transcript with it.
func (a *agent) guard(work func() (any, error)) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			a.log.Error("panic", "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("a bug in Catena stopped this request: %v. The editor's log has the details", cause)
		}
	}()
	return work()
}

func toRPCError(err error) *sdk.RequestError {
	var known *sdk.RequestError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &known):
		return known
	case errors.Is(err, context.Canceled):
		return rpcError(codeCancelled, "The request was cancelled.")
	case errors.Is(err, session.ErrBadChoice):
		return rpcError(codeInvalidParams, "%s", visible(err.Error()))
	case errors.Is(err, session.ErrNotFound):
		return rpcError(codeNotFound, "%s", visible(err.Error()))
	}
	return rpcError(codeInternal, "%s", visible(err.Error()))
}

func (a *agent) initialize(_ context.Context, req sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	offers := &capabilities{ClientCapabilities: req.ClientCapabilities}
	_ = offers.Meta.Get("terminal_output", &offers.displayTerminal) // absent means no
	a.offers.Store(offers)
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "catena", Title: new("Catena"), Version: a.opts.Version},
		AuthMethods:     a.authMethods(offers),
		AgentCapabilities: sdk.AgentCapabilities{
			// There is no logout: it could only delete keys that the command line uses too.
			Auth:               sdk.AgentAuthCapabilities{Status: &sdk.AuthStatusCapabilities{}},
			LoadSession:        true,
			McpCapabilities:    sdk.McpCapabilities{Http: true, Sse: true},
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List:                  &sdk.SessionListCapabilities{},
				Resume:                &sdk.SessionResumeCapabilities{},
				Close:                 &sdk.SessionCloseCapabilities{},
				Delete:                &sdk.SessionDeleteCapabilities{},
				Title:                 &sdk.SessionTitleCapabilities{},
				AdditionalDirectories: &sdk.SessionAdditionalDirectoriesCapabilities{},
				SystemPrompt:          &sdk.SessionSystemPromptCapabilities{},
			},
		},
	}, nil
}
