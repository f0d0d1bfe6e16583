// Package mcp offers chains as tools over the Model Context Protocol. Each call
// is one run, in a session of its own.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/engine/session"
)

// Options configure [NewServer].
type Options struct {
	// Chains are the names or paths of the chains to offer.
	Chains []string
	// Session holds what all runs share. Each of its Vars is fixed in every chain
	// that declares it, and is no argument there. The server sets Chain, JSONVars, Show and Ask.
	Session session.Options
	// Version is the server's version, as the client is told.
	Version string
	// HomeFlags ends each command that a result suggests, such as " --data-dir /srv/catena".
	HomeFlags string
	// Logger takes warnings. Nil discards them.
	Logger *slog.Logger
}

// A Server offers a fixed list of chains.
type Server struct {
	home  *session.Home
	opts  Options
	tools []*tool
	// rounds holds a *round for each request state that a client may come back with.
	rounds sync.Map
}

// NewServer compiles the chains, and fails if one of them could not run.
func NewServer(home *session.Home, opts Options) (*Server, error) {
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	tools, err := loadTools(home, opts)
	if err != nil {
		return nil, err
	}
	return &Server{home: home, opts: opts, tools: tools}, nil
}

// Serve speaks to one client until in ends or ctx is done, and then cancels the
// runs that are going on. A client that hangs up is not an error.
func (s *Server) Serve(ctx context.Context, in io.ReadCloser, out io.WriteCloser) error {
	server := sdk.NewServer(&sdk.Implementation{Name: "catena", Title: "Catena", Version: s.opts.Version},
		&sdk.ServerOptions{Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}})
	for _, t := range s.tools {
		server.AddTool(t.spec, func(callCtx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			callCtx, cancel := context.WithCancel(callCtx)
			defer cancel()
			defer context.AfterFunc(ctx, cancel)() // the SDK only waits for a call when it closes
			c := &call{server: s, tool: t, req: req}
			return c.handle(callCtx), nil
		})
	}
	err := server.Run(ctx, &sdk.IOTransport{Reader: keepingDigits(in), Writer: out})
	if errors.Is(err, ctx.Err()) || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
