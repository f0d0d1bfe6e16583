package mcpclient_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/tools"
)

// asking has a tool that asks for an id, and gives the action that it was told.
func asking() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "asker", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "ask"}, func(ctx context.Context, req *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		reply, err := req.Session.Elicit(ctx, &mcp.ElicitParams{
			Message: "Which?", RequestedSchema: json.RawMessage(`{"type":"object","properties":{"id":{"type":"integer"}}}`),
		})
		if err != nil {
			return nil, nil, err
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: reply.Action}}}, nil, nil
	})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

func TestAnAnswerMayTakeLongerThanTheCallsLimitAndKeepsItsDigits(t *testing.T) {
	t.Parallel()
	const answer = `{"id":1234567890123456789}`
	var arrived atomic.Bool
	server := asking()
	listed, err := attend(t, config.MCPServer{Timeout: "2s"}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if bytes.Contains(body, []byte(answer)) {
			arrived.Store(true)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		server.ServeHTTP(w, r)
	})).Tools()
	if err != nil {
		t.Fatal(err)
	}
	env := &tools.Env{Ask: func(context.Context, tools.Inquiry) (json.RawMessage, error) {
		time.Sleep(2200 * time.Millisecond)
		return []byte(answer), nil
	}}
	if result, err := listed[0].Run(t.Context(), env, tools.Call{Args: []byte("{}")}); err != nil || result.Text != "accept" || !arrived.Load() {
		t.Errorf("the call gave %q, %v; the id arrived: %v", result.Text, err, arrived.Load())
	}
}

func TestAServerIsNotToldOfAPersonWhereThereIsNone(t *testing.T) {
	listed, err := reach(t, config.MCPServer{}, asking().ServeHTTP)
	if err == nil {
		_, err = listed[0].Run(t.Context(), &tools.Env{}, tools.Call{Args: []byte("{}")})
	}
	if err == nil || !strings.Contains(err.Error(), "does not support elicitation") {
		t.Errorf("the error is %v", err)
	}
}
