package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/engine/config"
)

const (
	// lastWords is how long a connection that is ending may take to say why.
	lastWords = time.Second
	// relistPause keeps a server that announces changes without end from costing much.
	relistPause = 100 * time.Millisecond
)

// A link is one connection to a server, from its start to its end.
type link struct {
	server *Server
	made   time.Time
	// ctx ends, with the reason as its cause, when the link is of no more use.
	ctx  context.Context
	fail context.CancelCauseFunc
	// wire ends a little later, when the goodbye has been said.
	wire    context.Context
	cut     context.CancelFunc
	ready   chan struct{} // closed when session is set or ctx has ended
	stale   chan struct{} // signals that a list has changed
	session *mcp.ClientSession
	meter   meter
	process *process // nil over HTTP
	running sync.WaitGroup
}

func newLink(s *Server) *link {
	l := &link{server: s, made: time.Now(), ready: make(chan struct{}), stale: make(chan struct{}, 1)}
	l.ctx, l.fail = context.WithCancelCause(s.life)
	l.meter.fail = l.fail
	return l
}

func (l *link) serve() {
	l.wire, l.cut = context.WithCancel(context.Background())
	defer l.running.Wait()
	defer l.cut()
	limit := time.AfterFunc(startLimit, func() { l.fail(fmt.Errorf("it did not start within %s", startLimit)) })
	abandon := context.AfterFunc(l.ctx, l.cut)
	err := l.open()
	abandon()
	limit.Stop()
	if err != nil {
		l.fail(l.explain(l.ctx, err))
	}
	close(l.ready)
	if l.session == nil {
		return
	}
	l.follow()
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		if l.process != nil {
			l.process.finish()
		}
		_ = l.session.Close()
	}()
	select {
	case <-closed:
	case <-time.After(lastWords):
	}
}

func (l *link) open() error {
	transport, err := l.transport()
	if err != nil {
		return err
	}
	session, err := l.connect(transport)
	if err != nil {
		return err
	}
	l.session = session
	go func() {
		err := session.Wait()
		if l.process != nil {
			l.process.settle()
		}
		l.fail(fmt.Errorf("the connection ended: %w", cmp.Or(err, mcp.ErrConnectionClosed)))
	}()
	return l.list(l.ctx)
}

func (l *link) transport() (_ mcp.Transport, err error) {
	settings := l.server.settings
	switch {
	case l.server.invalid != nil:
		return nil, l.server.invalid
	case settings.Protocol() == config.MCPHTTP:
		return &mcp.StreamableClientTransport{Endpoint: settings.URL, HTTPClient: l.httpClient(), MaxEventSize: maxMessageBytes}, nil
	case settings.Protocol() == config.MCPSSE:
		return &mcp.SSEClientTransport{Endpoint: settings.URL, HTTPClient: l.httpClient(), MaxEventSize: maxMessageBytes}, nil
	}
	if l.process, err = l.startProcess(); err != nil {
		return nil, err
	}
	return &mcp.IOTransport{Reader: keepingDigits(l.process, nextLine), Writer: l.process, MaxLineLength: -1}, nil
}

// follow keeps the lists up to date until the link ends. A list that cannot be had again stays as it was.
func (l *link) follow() {
	for {
		select {
		case <-l.ctx.Done():
			return
		case <-l.stale:
		}
		ctx, cancel := context.WithTimeout(l.ctx, patience)
		_ = l.list(ctx)
		cancel()
		select {
		case <-l.ctx.Done():
		case <-time.After(relistPause):
		}
	}
}

// explain replaces an error such as "EOF" with what lies behind it.
func (l *link) explain(ctx context.Context, err error) error {
	if unsent, ok := errors.AsType[*url.Error](err); ok && ctx.Err() == nil && l.ctx.Err() == nil {
		return fmt.Errorf("it cannot be reached (%w); start it, or correct its url", unsent.Err)
	}
	if _, answered := errors.AsType[*jsonrpc.Error](err); err == nil || errors.Is(err, mcp.ErrSessionMissing) || answered && l.ctx.Err() == nil {
		return err
	}
	if l.process != nil && ctx.Err() == nil {
		l.process.settle()
	}
	return cmp.Or(context.Cause(ctx), context.Cause(l.ctx), err)
}
