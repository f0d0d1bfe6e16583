package mcpclient_test

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/tools"
)

func TestAnArgumentThatAServerWantsAsAHeaderIsSentAsOne(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "router", Version: "1"}, nil)
	schema := json.RawMessage(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)
	server.AddTool(&mcp.Tool{Name: "route", InputSchema: schema}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: req.Extra.Header.Get("Mcp-Param-Region")}}}, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	listed, err := reach(t, config.MCPServer{}, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Method") == "" { // only the newer protocol has these headers
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		handler.ServeHTTP(w, r)
	})
	if err != nil || len(listed) != 1 {
		t.Fatalf("%d tools: %v", len(listed), err)
	}
	if result, err := listed[0].Run(t.Context(), &tools.Env{}, tools.Call{Args: []byte(`{"region":"north"}`)}); err != nil || result.Text != "north" {
		t.Errorf("the header was %q, %v", result.Text, err)
	}
}
