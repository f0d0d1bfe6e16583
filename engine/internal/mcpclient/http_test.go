package mcpclient_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/mcpclient"
	"github.com/catena/catena/engine/tools"
)

func counting(calls *atomic.Int32) func(*http.Request) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "counter", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "count"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		calls.Add(1)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "counted"}}}, nil, nil
	})
	return func(*http.Request) *mcp.Server { return server }
}

func reach(t *testing.T, settings config.MCPServer, handler http.HandlerFunc) ([]tools.Tool, error) {
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	group := &mcpclient.Group{Unlock: config.Folder{Dir: t.TempDir()}.UnlockMCPServer}
	t.Cleanup(group.Close)
	settings.Name, settings.URL = "web", web.URL
	server := group.Configure([]config.MCPServer{settings})[0]
	server.Await(t.Context())
	return server.Tools()
}

func wantCounted(t *testing.T, listed []tools.Tool, err error) {
	t.Helper()
	if err != nil || len(listed) != 1 {
		t.Fatalf("%d tools: %v", len(listed), err)
	}
	result, err := listed[0].Run(t.Context(), &tools.Env{}, tools.Call{Args: []byte("{}")})
	if err != nil || result.Text != "counted" {
		t.Fatalf("the call gave %q: %v", result.Text, err)
	}
}

func TestBothWebTransportsSendTheTokenAndHeaders(t *testing.T) {
	for transport, handler := range map[string]http.Handler{
		"http": mcp.NewStreamableHTTPHandler(counting(new(atomic.Int32)), nil),
		"sse":  mcp.NewSSEHandler(counting(new(atomic.Int32)), nil),
	} {
		guarded := func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization")+r.Header.Get("X-Team") != "Bearer right-tokenblue" {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			handler.ServeHTTP(w, r)
		}
		listed, err := reach(t, config.MCPServer{Transport: transport, Token: "right-token", Headers: map[string]string{"X-Team": "blue"}}, guarded)
		wantCounted(t, listed, err)
		if _, err := reach(t, config.MCPServer{Transport: transport}, guarded); err == nil || !strings.Contains(err.Error(), "--auth-token") {
			t.Errorf("%s with no token: %v", transport, err)
		}
	}
}

func TestCallIsSentOnceMoreToAServerThatHasRestarted(t *testing.T) {
	for name, refusal := range map[string]struct {
		status int
		body   string
	}{
		"plain":               {http.StatusNotFound, "session not found"},
		"with a JSON-RPC id":  {http.StatusNotFound, `{"jsonrpc":"2.0","id":"server-error","error":{"code":-32600,"message":"Session not found"}}`},
		"as a faulty request": {http.StatusBadRequest, `{"jsonrpc":"2.0","error":{"code":-32000,"message":"Bad Request: No valid session ID provided"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			var latest, forgotten atomic.Value
			running := mcp.NewStreamableHTTPHandler(counting(&calls), nil)
			listed, err := reach(t, config.MCPServer{}, func(w http.ResponseWriter, r *http.Request) {
				id := r.Header.Get("Mcp-Session-Id")
				if latest.Store(id); forgotten.Load() == id {
					http.Error(w, refusal.body, refusal.status)
					return
				}
				running.ServeHTTP(w, r)
			})
			wantCounted(t, listed, err)
			forgotten.Store(latest.Load())
			wantCounted(t, listed, nil)
			if calls.Load() != 2 {
				t.Errorf("two calls ran %d times", calls.Load())
			}
		})
	}
}

func TestWebServerThatMisbehavesIsNamed(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another server was followed") }))
	defer elsewhere.Close()
	endless := func(kind, chunk string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			data := []byte(strings.Repeat(chunk, 10_000))
			for err := error(nil); err == nil; {
				_, err = w.Write(data)
			}
		}
	}
	for want, handler := range map[string]http.HandlerFunc{
		"points to":       http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP,
		"correct its url": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"too large":       endless("application/json", " "),
		"flooded":         endless("text/event-stream", ": noise\n\n"),
		"text/html":       endless("text/html", "<p>"),
	} {
		if _, err := reach(t, config.MCPServer{}, handler); err == nil || !strings.HasPrefix(err.Error(), `MCP server "web"`) || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want one with %q", err, want)
		}
	}
}

func TestProgressGoesOnAfterABurst(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "busy", Version: "1"}, nil)
	var shown atomic.Int32
	mcp.AddTool(server, &mcp.Tool{Name: "work"}, func(ctx context.Context, req *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		for n := 1; shown.Load() <= 200 && ctx.Err() == nil; n++ {
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: req.Params.GetProgressToken(), Progress: float64(n)})
			time.Sleep(time.Millisecond)
		}
		return &mcp.CallToolResult{}, nil, nil
	})
	listed, err := reach(t, config.MCPServer{Timeout: "20s"}, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil).ServeHTTP)
	if err == nil {
		_, err = listed[0].Run(t.Context(), &tools.Env{Output: func(string) { shown.Add(1) }}, tools.Call{Args: []byte("{}")})
	}
	if err != nil {
		t.Errorf("after %d reports: %v", shown.Load(), err)
	}
}
