//go:build unix

package main

import (
	"context"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/engine/llm/mockmodel"
)

// serverWith has one tool, and declares resources whether or not it gets any.
func serverWith(instructions string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "s", Version: "1"}, &mcp.ServerOptions{
		Instructions: instructions, Capabilities: &mcp.ServerCapabilities{Resources: &mcp.ResourceCapabilities{}},
	})
	server.AddTool(&mcp.Tool{Name: "probe", InputSchema: object{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{}, nil
	})
	return server
}

func TestAServersInstructionsGoOnlyWhereItsToolsAreOffered(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, newestOnly bool) {
		s := newSandbox(t, done, done, done)
		s.addWebServer("a", serverWith("Probe first.\nThen QUINCE."), newestOnly)
		s.addWebServer("b", serverWith("PEAR"+strings.Repeat(" and so on", 5000)), newestOnly)
		got := s.runTasks(`
			{"id":"one","handler":"chat_completion","execute_config":{"tools":["a"]},"transition":{"branches":[{"operator":"default","goto":"two"}]}},
			{"id":"two","handler":"chat_completion","execute_config":{"tools":["*","!a"]},"transition":{"branches":[{"operator":"default","goto":"three"}]}},
			{"id":"three","handler":"chat_completion","execute_config":{"tools":["a"],"hide_tools":["a.probe"]}}`, "go")
		wantIn(t, got.Stderr, `"b": its instructions are cut to 4 KiB`)
		requests := s.Model.Requests()
		wantEqual(t, "the requests", len(requests), 3)
		first, second := requests[0].Messages[0].Content, requests[1].Messages[0].Content
		wantIn(t, first, "> Probe first.\n> Then QUINCE.")
		wantIn(t, second, "> PEAR")
		wantNotIn(t, "the first request", string(requests[0].Body), "PEAR", "resource")
		wantNotIn(t, "the later requests", second+string(requests[2].Body), "QUINCE")
		if len(second) > 5<<10 {
			t.Errorf("the instruction has %d bytes", len(second))
		}
	})
}

func TestAServersResourcesAreListedAndReadThroughThePolicy(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, newestOnly bool) {
		picture, _ := base64.StdEncoding.DecodeString(tinyPNG)
		server := serverWith("")
		read := func(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			blob := map[string][]byte{"doc://plan": []byte("Plant quinces."), "pic://7": picture}[req.Params.URI]
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: req.Params.URI, Blob: blob}}}, nil
		}
		server.AddResource(&mcp.Resource{URI: "doc://plan", Name: "Plan"}, read)
		server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: "pic://{id}", Name: "Picture"}, read)
		reads := func(uri string) mockmodel.Reply { return mockmodel.Use("read_mcp_resource", `{"uri":"`+uri+`"}`) }
		s := newSandbox(t, mockmodel.Use("list_mcp_resources", "{}"), mockmodel.Use("list_mcp_resources", `{"contains":"PIC"}`),
			reads("doc://plan"), reads("doc://plan"), reads("pic://7"), reads("doc://none"), done)
		s.addWebServer("docs", server, newestOnly)
		s.run("go\ny\ny\nn\ny\ny\ny\n", "chat")
		wantEqual(t, "the list", s.told(2), `{"resources":[{"name":"Plan","uri":"doc://plan"}],"templates":[{"name":"Picture","uri_template":"pic://{id}"}]}`)
		wantIn(t, s.told(3), `"resources":[]`, "pic://{id}")
		wantIn(t, s.told(4), "The user rejected the call")
		wantEqual(t, "the text", s.told(5), "Plant quinces.")
		wantIn(t, string(s.Model.Requests()[5].Body), tinyPNG)
		wantIn(t, s.told(7), `Error: MCP server "docs"`, "not found")
	})
}

func TestDoctorNamesAFaultInAServersList(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.mustRun("mcp", "add", "p", "--", "mcp-peer")
	wantIn(t, s.run("", "doctor").Stdout, "p: 10 tools", `"bad" is left out`)
}
