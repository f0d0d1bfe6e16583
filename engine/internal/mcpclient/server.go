package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/tools"
)

const (
	// patience is how long a session waits for a server that is starting.
	patience = 10 * time.Second
	// startLimit leaves a package runner such as npx the time to download.
	startLimit = 2 * time.Minute
	retryAfter = 30 * time.Second
	callLimit  = 5 * time.Minute

	maxReasonBytes = 1 << 10
)

var errStarting = fmt.Errorf("it has not answered within %s; its tools join a later turn if it does", patience)

// A Server is one MCP server, started at need and again after it has gone away.
type Server struct {
	Toolset string

	group    *Group
	settings config.MCPServer
	invalid  error
	secrets  *redact.Redactor
	life     context.Context
	end      context.CancelFunc
	links    sync.WaitGroup
	calls    atomic.Int64
	progress sync.Map // by token, a chan string
	callers  callers

	mu       sync.Mutex
	link     *link
	deadline time.Time // of the wait for its first start
	offer    offer
}

func newServer(g *Group, toolset string, settings config.MCPServer, invalid error) *Server {
	s := &Server{Toolset: toolset, group: g, settings: settings, invalid: invalid, secrets: redact.Only(settings.Secrets()...)}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Name returns the name that the user gave the server.
func (s *Server) Name() string { return s.settings.Name }

// IsLocal reports whether the server is a process that Catena starts.
func (s *Server) IsLocal() bool { return s.settings.Command != "" }

// Start starts the server in the background, unless it runs or has just failed.
func (s *Server) Start() { s.current(retryAfter) }

// current returns the link, which is a new one if the last was made longer ago than pause and has ended.
func (s *Server) current(pause time.Duration) *link {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != nil && (s.link.ctx.Err() == nil || time.Since(s.link.made) < pause) {
		return s.link
	}
	l := newLink(s)
	if s.link = l; s.life.Err() == nil {
		s.links.Go(l.serve)
	} else {
		close(l.ready)
	}
	return l
}

// Await starts the server and waits until it is up or has failed. All waits
// end ten seconds after the first began, so a server that hangs costs that once.
func (s *Server) Await(ctx context.Context) {
	l := s.current(retryAfter)
	s.mu.Lock()
	if s.deadline.IsZero() {
		s.deadline = time.Now().Add(patience)
	}
	ctx, cancel := context.WithDeadline(ctx, s.deadline)
	s.mu.Unlock()
	defer cancel()
	select {
	case <-l.ready:
	case <-ctx.Done():
	}
}

// Tools returns the tools by name, or why there are none. A server that has
// died keeps its tools, since a call starts it again.
func (s *Server) Tools() ([]tools.Tool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.offer.listed || s.link == nil:
		return s.offer.tools, nil
	case s.link.ctx.Err() != nil:
		return nil, s.failure(context.Cause(s.link.ctx))
	}
	return nil, s.failure(errStarting)
}

// Prompts returns the prompts by name.
func (s *Server) Prompts() []Prompt {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.offer.prompts
}

func (s *Server) publish(o offer) {
	s.mu.Lock()
	changed := !reflect.DeepEqual(s.offer.prompts, o.prompts)
	s.offer = o
	s.mu.Unlock()
	if changed && s.group.Changed != nil && s.life.Err() == nil {
		s.group.Changed()
	}
}

func (s *Server) close() {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.links.Wait()
}

// failure names the server, and keeps secrets and floods out of the reason.
func (s *Server) failure(err error) error {
	return fmt.Errorf("MCP server %q: %s", s.Name(), s.clean(err.Error(), maxReasonBytes))
}

func (s *Server) clean(text string, maxBytes int) string {
	return strings.ToValidUTF8(tools.Truncate(s.secrets.Text(text), maxBytes), "\uFFFD")
}

// request sends a request within the server's time limit, and passes on its progress.
// Only one that met an unknown session is sent again: any other may have acted.
func request[R any](ctx context.Context, s *Server, c *caller, send func(context.Context, *mcp.ClientSession, mcp.Meta) (R, error)) (result R, err error) {
	limit := callLimit
	if own, err := time.ParseDuration(s.settings.Timeout); err == nil {
		limit = own
	}
	ctx, release := s.callers.limit(ctx, limit)
	defer release()
	ctx, leave := s.callers.join(ctx, c)
	defer leave()
	token, lines := fmt.Sprint("call-", s.calls.Add(1)), make(chan string, maxProgressLines)
	s.progress.Store(token, lines)
	defer s.progress.Delete(token)
	for range 2 {
		l := s.current(0)
		result, err = exchange(ctx, l, lines, c.show, func() (R, error) {
			return send(ctx, l.session, mcp.Meta{"progressToken": token})
		})
		if !errors.Is(err, mcp.ErrSessionMissing) {
			break
		}
		l.fail(err)
	}
	if err != nil {
		err = s.failure(err)
	}
	return result, err
}

// After maxProgressLines, a call shows one line in each progressPause.
const (
	maxProgressLines = 200
	progressPause    = time.Second
)

// exchange sends from a goroutine, since a write to a server that does not read heeds no context.
func exchange[R any](ctx context.Context, l *link, lines <-chan string, show func(string), send func() (R, error)) (none R, _ error) {
	select {
	case <-l.ready:
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
	if l.ctx.Err() != nil {
		return none, context.Cause(l.ctx)
	}
	l.meter.reset()
	var result R
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = send()
		done <- err
	}()
	var lastShown time.Time
	for shown := 0; ; {
		select {
		case line := <-lines:
			if shown++; shown <= maxProgressLines || time.Since(lastShown) >= progressPause {
				lastShown = time.Now()
				show(line)
			}
		case <-ctx.Done():
			return none, context.Cause(ctx)
		case <-l.ctx.Done():
			// An answer may have come just before the end.
			select {
			case err := <-done:
				return result, l.explain(ctx, err)
			case <-time.After(lastWords):
				return none, context.Cause(l.ctx)
			}
		case err := <-done:
			return result, l.explain(ctx, err)
		}
	}
}

func (s *Server) progressed(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
	if req.Params == nil {
		return
	}
	token, _ := req.Params.ProgressToken.(string)
	lines, ok := s.progress.Load(token)
	if !ok {
		return
	}
	line := fmt.Sprintf("%g", req.Params.Progress)
	if req.Params.Total > 0 {
		line += fmt.Sprintf("/%g", req.Params.Total)
	}
	select {
	case lines.(chan string) <- strings.TrimSpace(line+" "+s.clean(req.Params.Message, maxReasonBytes)) + "\n":
	default:
	}
}
