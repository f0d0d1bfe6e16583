package mcpclient_test

import (
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/engine/config"
)

func TestADisabledToolIsNotOffered(t *testing.T) {
	handler := mcp.NewStreamableHTTPHandler(counting(new(atomic.Int32)), nil)
	for disabled, want := range map[string]int{"count": 0, "other": 1} {
		listed, err := reach(t, config.MCPServer{DisabledTools: []string{disabled}}, handler.ServeHTTP)
		if err != nil || len(listed) != want {
			t.Errorf("without %s there are %d tools, %v; want %d", disabled, len(listed), err, want)
		}
	}
}
