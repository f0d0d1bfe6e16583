// Package mockmodel is a scripted model server for tests. It listens on
// loopback, speaks the OpenAI protocol under /v1 and Ollama's under /api, and
// keeps every chat request.
package mockmodel

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

// Model is the one model that a server lists. It answers under any name.
const Model = "mock-model"

// Window is the context window that a server reports for its model.
const Window = 131072

// A Reply is the server's answer to one chat request. Its parts are sent in
// the order of the fields.
type Reply struct {
	// Status, if set, makes the reply an HTTP error with the message Error.
	Status int    `json:"status"`
	Error  string `json:"error"`

	// Thinking and Text are sent one chunk at a time.
	Thinking []string `json:"thinking"`
	Text     []string `json:"text"`
	// Hold keeps the stream open here until [Server.Release] or until the client leaves.
	Hold  bool   `json:"hold"`
	Calls []Call `json:"calls"`
	// Length ends the reply as one that hit the token limit.
	Length bool `json:"length"`
	// Filtered ends the reply, for an OpenAI client, as one that a content filter stopped.
	Filtered bool `json:"filtered"`
}

// A Call is a tool call in a reply.
type Call struct {
	// Tool picks an offered tool by the end of its name, as [Request.Tool] does, so that a test
	// need not know how names are spelt on the wire. If none does, it is sent as it is.
	Tool string `json:"tool"`
	// Args is sent as it is to an OpenAI client, even if it is not JSON.
	Args json.RawMessage `json:"args"`
}

// Say is a reply of text alone.
func Say(chunks ...string) Reply { return Reply{Text: chunks} }

// CutAfter is a reply that hits the token limit.
func CutAfter(text string) Reply { return Reply{Text: []string{text}, Length: true} }

// Always answers every request alike.
func Always(reply Reply) func(Request) Reply { return func(Request) Reply { return reply } }

// Use is a reply that calls one tool.
func Use(tool, args string) Reply { return Reply{Calls: []Call{{Tool: tool, Args: []byte(args)}}} }

// A Server is a running mock.
type Server struct {
	// URL is the address for an Ollama backend. An OpenAI backend adds "/v1".
	URL string

	http    *httptest.Server
	release chan struct{}
	closed  chan struct{}

	mu       sync.Mutex
	script   []Reply
	answer   func(Request) Reply
	requests []Request
	dropped  int
	changed  chan struct{}
}

// Start serves the replies in order. A request past the last gets an HTTP 400.
func Start(replies ...Reply) *Server {
	s := &Server{script: replies, release: make(chan struct{}, 64), closed: make(chan struct{}), changed: make(chan struct{})}
	mux := http.NewServeMux()
	s.serveOpenAI(mux)
	s.serveOllama(mux)
	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL
	return s
}

// StartFunc serves what answer gives for each request.
func StartFunc(answer func(Request) Reply) *Server {
	s := Start()
	s.Answer(answer)
	return s
}

// Script adds replies to those still to be served.
func (s *Server) Script(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, replies...)
}

// Answer sets the function that replies when the script has run out. It may be
// called from several goroutines at once.
func (s *Server) Answer(answer func(Request) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answer = answer
}

// Release lets one held reply go on, now or when it gets there.
func (s *Server) Release() { s.release <- struct{}{} }

// Close ends held replies and stops the server.
func (s *Server) Close() {
	close(s.closed)
	s.http.Close()
}

// Requests returns the chat requests so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// WaitRequests returns once n chat requests have come.
func (s *Server) WaitRequests(ctx context.Context, n int) error {
	return s.wait(ctx, func() bool { return len(s.requests) >= n })
}

// WaitDropped returns once clients have left n held replies.
func (s *Server) WaitDropped(ctx context.Context, n int) error {
	return s.wait(ctx, func() bool { return s.dropped >= n })
}

func (s *Server) wait(ctx context.Context, reached func() bool) error {
	for {
		s.mu.Lock()
		done, changed := reached(), s.changed
		s.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *Server) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *Server) replyTo(req *Request) Reply {
	var answer func(Request) Reply
	s.update(func() {
		req.Number = len(s.requests) + 1
		s.requests = append(s.requests, *req)
		answer = s.answer
		if len(s.script) > 0 {
			next := s.script[0]
			s.script = s.script[1:]
			answer = func(Request) Reply { return next }
		}
	})
	if answer == nil {
		return Reply{Status: http.StatusBadRequest, Error: fmt.Sprintf("the script has no reply for request %d", req.Number)}
	}
	return answer(*req)
}

// A protocol writes the parts of one reply.
type protocol interface {
	fail(status int, message string)
	thinking(chunk string)
	text(chunk string)
	call(index int, id, name string, args []byte)
	end(Reply)
}

func (s *Server) chat(r *http.Request, out protocol) {
	req, err := readRequest(r)
	if err != nil {
		out.fail(http.StatusBadRequest, err.Error())
		return
	}
	reply := s.replyTo(&req)
	if reply.Status != 0 {
		out.fail(reply.Status, reply.Error)
		return
	}
	for _, chunk := range reply.Thinking {
		out.thinking(chunk)
	}
	for _, chunk := range reply.Text {
		out.text(chunk)
	}
	if reply.Hold && !s.hold(r.Context()) {
		return
	}
	for i, call := range reply.Calls {
		name, offered := req.Tool(call.Tool)
		if !offered {
			name = call.Tool
		}
		if len(call.Args) == 0 {
			call.Args = []byte("{}")
		}
		out.call(i, fmt.Sprintf("call_%d_%d", req.Number, i), name, call.Args)
	}
	out.end(reply)
}

func (s *Server) hold(ctx context.Context) (released bool) {
	select {
	case <-s.release:
		return true
	case <-ctx.Done():
		s.update(func() { s.dropped++ })
	case <-s.closed:
	}
	return false
}
