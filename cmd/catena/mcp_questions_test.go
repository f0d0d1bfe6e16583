//go:build unix

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/catena/catena/engine/llm/mockmodel"
	"github.com/catena/catena/frontends/acp/acptest"
)

const bookingForm = `{"type":"object","required":["room"],"properties":{
	"room":{"type":"string","oneOf":[{"const":"r1","title":"Attic"},{"const":"r2","title":"Cellar"}]},
	"guest":{"type":"integer"},"late":{"type":"boolean","default":false}}}`

// addWebServer serves over HTTP. With newestOnly it refuses "initialize", as a server of protocol 2026-07-28 does.
func (s *sandbox) addWebServer(name string, server *mcp.Server, newestOnly bool) {
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: newestOnly})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if newestOnly && bytes.Contains(body, []byte(`"method":"initialize"`)) {
			http.Error(w, "a header is missing", http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		handler.ServeHTTP(w, r)
	}))
	s.t.Cleanup(func() {
		web.CloseClientConnections()
		web.Close()
	})
	s.mustRun("mcp", "add", name, web.URL)
}

// hotel gives a sandbox whose model calls a tool that asks, and that repeats what it was told.
func hotel(t *testing.T, form string, newestOnly bool) *sandbox {
	server := mcp.NewServer(&mcp.Implementation{Name: "hotel", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: "book", InputSchema: object{"type": "object"}}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		say := func(text string) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
		}
		if req.ClientCapabilities().Elicitation == nil {
			return say("did without asking")
		}
		reply, answered := req.Params.InputResponses["q"].(*mcp.ElicitResult)
		if !answered {
			question := &mcp.ElicitParams{Mode: "form", Message: "Which room?", RequestedSchema: json.RawMessage(form)}
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"q": question}}, nil
		}
		content, _ := json.Marshal(reply.Content)
		return say(reply.Action + " " + string(content))
	})
	s := newSandbox(t, mockmodel.Use("hotel__book", "{}"), done)
	s.addWebServer("hotel", server, newestOnly)
	return s
}

func inBothProtocols(t *testing.T, test func(t *testing.T, newestOnly bool)) {
	t.Parallel()
	t.Run("older", func(t *testing.T) { test(t, false) })
	t.Run("2026-07-28", func(t *testing.T) { test(t, true) })
}

func TestAServersQuestionIsAskedInChatAFieldAtATime(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, newestOnly bool) {
		s := hotel(t, bookingForm, newestOnly)
		got := s.run("go\n\ncellar\nmany\n12\n\n", "chat", "--auto")
		wantIn(t, got.Stderr, `The MCP server "hotel" asks: Which room?`, "2) Cellar", "This one needs an answer", "expected integer", "Answer [no]:")
		wantEqual(t, "what the server got", s.told(2), `accept {"guest":12,"late":false,"room":"r2"}`)
	})
}

func TestAServersQuestionIsNeverAnsweredInThePersonsName(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, newestOnly bool) {
		s := hotel(t, `{"type":"object","properties":{}}`, newestOnly)
		got := s.run("go\n", "chat", "--auto")
		wantEqual(t, "the exit code", got.Code, 0)
		wantIn(t, got.Stderr, "Not answered.")
		wantIn(t, s.told(2), "cancel null", "The user gave no answer", "Which room?")
		wantNotIn(t, "the open approvals", s.mustRun("approvals", "list"), "Which room?")

		s.Model.Script(mockmodel.Use("hotel__book", "{}"), done)
		s.run("go\nno\n", "chat", "--auto")
		wantEqual(t, "after a no", s.told(4), "decline null")
	})
}

func TestAServersQuestionIsAFormInAnEditor(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, newestOnly bool) {
		s := hotel(t, bookingForm, newestOnly)
		th := s.openEditor(acptest.OffersNewest, "--yolo").NewThread()
		last := -1
		for i, step := range []struct {
			reply object
			want  string
		}{
			{object{"action": "accept", "content": object{"room": "r1"}}, `accept {"late":false,"room":"r1"}`},
			{object{"action": "decline"}, "decline"},
			{object{"action": "cancel"}, "cancel"},
		} {
			if i > 0 {
				s.Model.Script(mockmodel.Use("hotel__book", "{}"), done)
			}
			turn := th.Start("go")
			form := th.Await("a form", func(f acptest.Frame) bool { return f.Method == "elicitation/create" && f.Index > last })
			last = form.Index
			wantIn(t, form.Raw, "Which room?", `"title":"Attic"`)
			th.Reply(form, step.reply)
			th.Ends(turn, "end_turn")
			wantIn(t, s.told(2*i+2), step.want)
		}
		th.CheckSchema()
		th.HangUp()
		_, loaded := s.openEditor(acptest.OffersNewest).Load(th.ID)
		wantIn(t, loaded.Cards[len(loaded.Cards)-1].Title, "Which room?", "Not answered")
	})
}

func TestAnEditorWithoutFormsGetsAServersChoicesAsDialogs(t *testing.T) {
	t.Parallel()
	s := hotel(t, bookingForm, false)
	th := s.openEditor(acptest.OffersNothing, "--yolo").NewThread()
	turn := th.Start("go")
	first := th.AwaitCall("session/request_permission")
	th.Pick(first, "Cellar")
	th.Pick(th.Await("a second dialog", func(f acptest.Frame) bool { return f.Method == first.Method && f.Index > first.Index }), "yes")
	th.Ends(turn, "end_turn")
	wantEqual(t, "what the server got", s.told(2), `accept {"late":true,"room":"r2"}`)

	s = hotel(t, `{"type":"object","properties":{"name":{"type":"string"}}}`, false)
	v := s.openEditor(acptest.OffersNothing, "--yolo").NewThread().Say("go")
	wantIn(t, v.Cards[1].Title, "Which room?", "shows no forms")
	wantIn(t, s.told(2), "cancel null")
}

func TestCancellingATurnWithdrawsAServersQuestion(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, newestOnly bool) {
		s := hotel(t, bookingForm, newestOnly)
		th := s.openEditor(acptest.OffersNewest, "--yolo").NewThread()
		turn := th.Start("go")
		th.AwaitCall("elicitation/create")
		th.SendRaw(th.Cancellation())
		th.Ends(turn, "cancelled")
		wantIn(t, th.Say("something else").Answer, "Done.")
	})
}
