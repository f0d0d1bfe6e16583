package mcpclient

import (
	"context"
	"errors"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// handshakeVersion is the last one that opens with "initialize". Later ones open
// with a request that an older server may never answer, so they are tried second.
const handshakeVersion = "2025-11-25"

func (l *link) connect(transport mcp.Transport) (*mcp.ClientSession, error) {
	client := l.newClient()
	session, refusal := client.Connect(l.wire, transport, &mcp.ClientSessionOptions{ProtocolVersion: handshakeVersion})
	if !isRefusal(refusal) || l.ctx.Err() != nil {
		return session, refusal
	}
	if l.process != nil {
		l.process.discard()
	}
	// An older server that refused for a reason of its own may now stay silent, and that reason must not be lost.
	silence := time.AfterFunc(time.Since(l.made)+patience/2, func() { l.fail(refusal) })
	defer silence.Stop()
	transport, err := l.transport()
	if err != nil {
		return nil, err
	}
	return client.Connect(l.wire, transport, nil)
}

// isRefusal reports whether a server has answered with an error. One that knows no "initialize" may choose any.
func isRefusal(err error) bool {
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok && !isSDKs(answer) {
		return true
	}
	// The SDK gives a status only as text.
	return err != nil && strings.HasSuffix(err.Error(), http.StatusText(http.StatusBadRequest))
}

// isSDKs picks out the errors that the SDK makes up for a request which got no answer. It exports none of them.
func isSDKs(err *jsonrpc.Error) bool {
	return err.Message == "rejected by transport" || strings.HasSuffix(err.Message, " is closing")
}

func (l *link) newClient() *mcp.Client {
	changed := func() {
		select {
		case l.stale <- struct{}{}:
		default:
		}
	}
	options := &mcp.ClientOptions{
		Capabilities:                &mcp.ClientCapabilities{},
		ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { changed() },
		PromptListChangedHandler:    func(context.Context, *mcp.PromptListChangedRequest) { changed() },
		ResourceListChangedHandler:  func(context.Context, *mcp.ResourceListChangedRequest) { changed() },
		ProgressNotificationHandler: l.server.progressed,
	}
	// A server that is not told of a person does without questions, if it can.
	if l.server.group.Attended {
		options.ElicitationHandler = l.server.elicit
	}
	return mcp.NewClient(&mcp.Implementation{Name: "catena", Version: version()}, options)
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
