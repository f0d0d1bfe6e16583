package mcpclient_test

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/tools"
)

func TestNumbersKeepTheirDigitsToAServerAndBack(t *testing.T) {
	const values = `{"a":12345678901234567890,"b":9007199254740993,"c":1250000.5,"d":1e21,"e":0.10,"f":null}`
	server := mcp.NewServer(&mcp.Implementation{Name: "mirror", Version: "1"}, nil)
	schema := json.RawMessage(`{"type":"object","properties":{"b":{"const":9007199254740993}}}`)
	server.AddTool(&mcp.Tool{Name: "mirror", InputSchema: schema}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if string(req.Params.Arguments) == "{}" {
			return &mcp.CallToolResult{StructuredContent: json.RawMessage(strings.Repeat("[", 2000) + strings.Repeat("]", 2000))}, nil
		}
		return &mcp.CallToolResult{StructuredContent: req.Params.Arguments}, nil
	})
	serve := func(*http.Request) *mcp.Server { return server }
	for _, c := range []struct {
		transport string
		handler   http.Handler
	}{
		{"http", mcp.NewStreamableHTTPHandler(serve, nil)},
		{"http", mcp.NewStreamableHTTPHandler(serve, &mcp.StreamableHTTPOptions{JSONResponse: true})},
		{"sse", mcp.NewSSEHandler(serve, nil)},
	} {
		listed, err := reach(t, config.MCPServer{Transport: c.transport}, c.handler.ServeHTTP)
		if err != nil || len(listed) != 1 || !strings.Contains(string(listed[0].Spec().Parameters), "9007199254740993") {
			t.Fatalf("%s: %v, %v", c.transport, listed, err)
		}
		_, err = listed[0].Run(t.Context(), &tools.Env{}, tools.Call{Args: []byte("{}")})
		if err == nil || !strings.Contains(err.Error(), "1,000 levels") {
			t.Errorf("%s: a deep result gave %v", c.transport, err)
		}
		for _, id := range []string{"", "from a model"} {
			if got, err := listed[0].Run(t.Context(), &tools.Env{}, tools.Call{ID: id, Args: []byte(values)}); err != nil || got.Text != values {
				t.Errorf("%s: got %s, %v", c.transport, got.Text, err)
			}
		}
	}
}
