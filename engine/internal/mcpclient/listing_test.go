package mcpclient_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/mcpclient"
)

const (
	hello      = `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}`
	noSuchPage = `"error":{"code":-32602,"message":"no such page"}`
)

// scripted answers each "METHOD" or "METHOD CURSOR" with the given member of a response.
func scripted(answers map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var req struct {
			ID     json.RawMessage
			Method string
			Params struct{ Cursor string }
		}
		if json.NewDecoder(r.Body).Decode(&req) != nil {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		if req.ID == nil {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		answer, known := answers[strings.TrimSpace(req.Method+" "+req.Params.Cursor)]
		if !known {
			answer = `"error":{"code":-32601,"message":"no such method"}`
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, req.ID, answer)
	}
}

// attend starts a server for a session that has a person.
func attend(t *testing.T, settings config.MCPServer, handler http.Handler) *mcpclient.Server {
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	group := &mcpclient.Group{Attended: true, Unlock: func(s config.MCPServer) (config.MCPServer, error) { return s, nil }}
	t.Cleanup(group.Close)
	settings.Name, settings.URL = "web", web.URL
	server := group.Configure([]config.MCPServer{settings})[0]
	server.Await(t.Context())
	return server
}

func TestAFaultInAListingCostsOnlyItself(t *testing.T) {
	const a, b = `{"name":"a"}`, `{"name":"b"}`
	for name, c := range map[string]struct{ first, second, tools, remark string }{
		"a later page fails":  {a + `],"nextCursor":"2"`, noSuchPage, "a", "may be incomplete"},
		"the cursor repeats":  {a + `],"nextCursor":"2"`, `"result":{"tools":[` + a + `,` + b + `],"nextCursor":"2"}`, "a b", "circle"},
		"a numeric cursor":    {a + `],"nextCursor":2`, `"result":{"tools":[` + b + `],"nextCursor":false}`, "a b", ""},
		"a null":              {a + `,null]`, "", "a", "entry 2 of its tools is left out: it has no name"},
		"a numeric name":      {`{"name":7},` + a + `]`, "", "a", "entry 1"},
		"an odd description":  {a + `,{"name":"b","description":["x"]}]`, "", "a b", `"b" goes without its description`},
		"an odd unused field": {a + `,{"name":"b","annotations":{"readOnlyHint":"yes"}}]`, "", "a b", ""},
		"one name twice":      {a + `,{"name":"a","description":"other"}]`, "", "a", `two tools named "a"`},
		"many faults":         {strings.Repeat("1,", 9) + a + `]`, "", "a", "4 more faults"},
	} {
		t.Run(name, func(t *testing.T) {
			server := attend(t, config.MCPServer{}, scripted(map[string]string{
				"initialize": hello, "tools/list": `"result":{"tools":[` + c.first + `}`, "tools/list 2": c.second,
			}))
			listed, err := server.Tools()
			var names []string
			for _, tool := range listed {
				names = append(names, tool.Spec().Name)
			}
			if err != nil || strings.Join(names, " ") != c.tools {
				t.Errorf("the tools are %v, %v; want %s", names, err, c.tools)
			}
			if remarks := strings.Join(server.Remarks(), "\n"); !strings.Contains(remarks, c.remark) || c.remark == "" && remarks != "" {
				t.Errorf("the remarks are %q, want %q", remarks, c.remark)
			}
		})
	}
}
