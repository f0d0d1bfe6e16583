package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/catena/catena/engine/llm/mockmodel"
)

func TestReadsOfOneReplyRunTogetherAndAnswerInOrder(t *testing.T) {
	const reads = 3
	var arrived atomic.Int32
	everyone := make(chan struct{})
	// No page is served until all have been asked for.
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if arrived.Add(1) == reads {
			close(everyone)
		}
		select {
		case <-everyone:
			fmt.Fprint(w, "page", r.URL.Path)
		case <-r.Context().Done():
		}
	}))
	defer site.Close()

	var reply mockmodel.Reply
	for i := range reads {
		reply.Calls = append(reply.Calls, mockmodel.Call{Tool: "web_get", Args: fmt.Appendf(nil, `{"url": "%s/%d"}`, site.URL, i)})
	}
	s := newSandbox(t, reply, mockmodel.Say("Done."))
	chain := s.write("fetch.json", `{"tasks": [
		{"id": "ask", "handler": "chat_completion", "next": "fetch", "execute_config": {"tools": ["webtools"],
			"tools_policies": {"webtools": {"_allowed_hosts": "127.0.0.1", "_denied_hosts": "", "_max_attempts": "1"}}}},
		{"id": "fetch", "handler": "execute_tool_calls", "next": "answer"},
		{"id": "answer", "handler": "chat_completion"}]}`)
	policy := s.write("allow.json", `{"default_action": "allow", "rules": []}`)
	s.mustRun("run", "--chain", chain, "--policy", policy, fmt.Sprintf("Read %[1]s/0, %[1]s/1 and %[1]s/2.", site.URL))

	messages := s.Model.Requests()[1].Messages
	for i, result := range messages[len(messages)-reads:] {
		if want := fmt.Sprint("page/", i); !strings.Contains(result.Content, want) {
			t.Errorf("result %d is %q, want %q in it", i, result.Content, want)
		}
	}
}
