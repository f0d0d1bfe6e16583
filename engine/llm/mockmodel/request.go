package mockmodel

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
)

// A Request is a chat request of either protocol.
type Request struct {
	Number   int // from 1
	Path     string
	Header   http.Header
	Body     []byte
	Model    string
	Messages []Message
	// Tools are the names of the tools on offer, as spelt on the wire.
	Tools []string
}

// A Message is one entry of a request's conversation.
type Message struct {
	Role string
	// Content is the text, with several parts joined.
	Content string
	Images  int
	// Calls are the names of the tools that an assistant message called.
	Calls []string
}

// Last returns the newest message.
func (r Request) Last() Message {
	if len(r.Messages) == 0 {
		return Message{}
	}
	return r.Messages[len(r.Messages)-1]
}

// Tool returns the tool on offer whose name is suffix, or else the first whose name ends with it.
func (r Request) Tool(suffix string) (name string, offered bool) {
	if slices.Contains(r.Tools, suffix) {
		return suffix, true
	}
	for _, name := range r.Tools {
		if strings.HasSuffix(name, suffix) {
			return name, true
		}
	}
	return "", false
}

type wireTool struct {
	Function struct{ Name string }
}

type wireMessage struct {
	Role      string
	Content   json.RawMessage
	Images    []string
	ToolCalls []wireTool `json:"tool_calls"`
}

func readRequest(r *http.Request) (Request, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return Request{}, err
	}
	var wire struct {
		Model    string
		Messages []wireMessage
		Tools    []wireTool
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	req := Request{Path: r.URL.Path, Header: r.Header, Body: body, Model: wire.Model, Tools: names(wire.Tools)}
	for _, m := range wire.Messages {
		req.Messages = append(req.Messages, m.message())
	}
	return req, nil
}

func (w wireMessage) message() Message {
	m := Message{Role: w.Role, Images: len(w.Images), Calls: names(w.ToolCalls)}
	var parts []struct{ Type, Text string }
	if json.Unmarshal(w.Content, &m.Content) == nil || json.Unmarshal(w.Content, &parts) != nil {
		return m
	}
	for _, part := range parts {
		m.Content += part.Text
		if part.Type == "image_url" {
			m.Images++
		}
	}
	return m
}

func names(tools []wireTool) []string {
	var list []string
	for _, tool := range tools {
		list = append(list, tool.Function.Name)
	}
	return list
}
