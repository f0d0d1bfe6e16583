package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

const (
	tinyPNG       = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
	peerFirstPage = `{"nextCursor":"2","tools":[{"name":"wait"},{"name":"die"},{"name":"bad","inputSchema":"?"},{"name":"picture"},{"name":"grow"},
		{"name":"echo","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object","required":["api_key","word"],
			"properties":{"api_key":{"type":"string"},"tenant":{"type":"integer"},"word":{"type":"string"}}}}]}`
	peerSecondPage = `{"tools":[{"name":"data"},{"name":"fail"},{"name":"env"},{"name":"big.one"},{"name":"huge"}]}`
)

// mcpPeer is the program "mcp-peer": a stdio MCP server, which its argument can make misbehave.
// It leaves files in its folder to show what it has seen.
func mcpPeer() {
	leave("started", "")
	switch os.Args[len(os.Args)-1] {
	case "hang":
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "crash":
		fmt.Fprintln(os.Stderr, "no licence found")
		os.Exit(3)
	case "flood":
		for {
			fmt.Print(strings.Repeat("noise\n", 1000))
		}
	case "parent":
		child := exec.Command("sleep", "300")
		if child.Start() == nil {
			leave("pid", strconv.Itoa(child.Process.Pid)+"\n")
		}
	}
	fmt.Println("Listening, and logging to stdout.")
	prompts := `{"name":"greet","arguments":[{"name":"who","required":true},{"name":"how"}]}`
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var req peerRequest
		_ = json.Unmarshal(lines.Bytes(), &req)
		if req.Params.Name == "grow" {
			prompts += `,{"name":"later"}`
			fmt.Println(`{"jsonrpc":"2.0","method":"notifications/prompts/list_changed"}`)
		}
		if result := req.answer(prompts); result != "" {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", req.ID, strings.ReplaceAll(result, "\n", ""))
		}
	}
}

func leave(name, text string) { _ = os.WriteFile(name, []byte(text), 0o600) }

type peerRequest struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name, Cursor string
		Arguments    json.RawMessage
		Meta         struct{ ProgressToken json.RawMessage } `json:"_meta"`
	}
}

func (r peerRequest) answer(prompts string) string {
	switch r.Method {
	case "initialize":
		return `{"protocolVersion":"2025-06-18","capabilities":{"tools":{},"prompts":{"listChanged":true}},"serverInfo":{"name":"peer","version":"1"}}`
	case "tools/list":
		if os.Args[len(os.Args)-1] == "nonsense" {
			return `{"tools":7}`
		} else if r.Params.Cursor == "" {
			return peerFirstPage
		}
		return peerSecondPage
	case "prompts/list":
		return `{"prompts":[` + prompts + `]}`
	case "prompts/get":
		return fmt.Sprintf(`{"messages":[{"role":"user","content":{"type":"text","text":%q}}]}`, r.Params.Arguments)
	case "notifications/cancelled":
		leave("cancelled", "yes")
	case "tools/call":
		return r.call()
	}
	return ""
}

func (r peerRequest) call() string {
	text := func(text string) string { return fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, text) }
	switch r.Params.Name {
	case "wait":
		fmt.Printf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":1,"total":2,"message":"halfway"}}`+"\n", r.Params.Meta.ProgressToken)
		return ""
	case "die":
		os.Exit(4)
	case "data":
		return `{"structuredContent":{"degrees":21}}`
	case "picture":
		return `{"content":[{"type":"image","mimeType":"image/png","data":"` + tinyPNG + `"}]}`
	case "fail":
		return `{"isError":true,"content":[{"type":"text","text":"no such row"}]}`
	case "env":
		return text(strings.Join(os.Environ(), " "))
	case "big.one":
		return text(strings.Repeat("x", 5<<20) + "END")
	case "huge":
		return text(strings.Repeat("x", 17<<20))
	}
	leave("arguments", string(r.Params.Arguments))
	return text(string(r.Params.Arguments))
}
