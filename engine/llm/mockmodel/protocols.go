package mockmodel

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

type object = map[string]any

const promptTokens, replyTokens = 20, 5

func (s *Server) serveOpenAI(mux *http.ServeMux) {
	mux.HandleFunc("GET /v1/models", fixed(object{"object": "list", "data": []object{{"id": Model, "object": "model", "max_model_len": Window}}}))
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		s.chat(r, openAI{w})
	})
}

type openAI struct{ w http.ResponseWriter }

func (o openAI) fail(status int, message string) {
	respond(o.w, status, object{"error": object{"message": message}})
}

func (o openAI) thinking(chunk string) { o.delta(object{"reasoning_content": chunk}, nil) }
func (o openAI) text(chunk string)     { o.delta(object{"content": chunk}, nil) }

func (o openAI) call(index int, id, name string, args []byte) {
	function := object{"name": name, "arguments": string(args)}
	o.delta(object{"tool_calls": []object{{"index": index, "id": id, "type": "function", "function": function}}}, nil)
}

func (o openAI) end(reply Reply) {
	switch {
	case reply.Length:
		o.delta(object{}, "length")
	case reply.Filtered:
		o.delta(object{}, "content_filter")
	case len(reply.Calls) > 0:
		o.delta(object{}, "tool_calls")
	default:
		o.delta(object{}, "stop")
	}
	send(o.w, "data: %s\n\ndata: [DONE]\n\n", object{
		"choices": []object{},
		"usage":   object{"prompt_tokens": promptTokens, "completion_tokens": replyTokens},
	})
}

func (o openAI) delta(delta object, finish any) {
	send(o.w, "data: %s\n\n", object{
		"object":  "chat.completion.chunk",
		"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}},
	})
}

func (s *Server) serveOllama(mux *http.ServeMux) {
	mux.HandleFunc("GET /api/version", fixed(object{"version": "0.24.0"}))
	mux.HandleFunc("GET /api/ps", fixed(object{"models": []object{}}))
	mux.HandleFunc("GET /api/tags", fixed(object{"models": []object{{"name": Model, "model": Model}}}))
	mux.HandleFunc("POST /api/show", fixed(object{
		"capabilities": []string{"completion", "tools", "thinking", "vision"},
		"model_info":   object{"general.architecture": "mock", "mock.context_length": Window},
	}))
	mux.HandleFunc("POST /api/pull", pull)
	mux.HandleFunc("POST /api/chat", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/x-ndjson")
		if onlyLoads(r) {
			send(w, "%s\n", object{"done": true, "done_reason": "load"})
			return
		}
		s.chat(r, ollama{w})
	})
}

// onlyLoads knows a chat with no messages, which asks Ollama to load the model. The body can be read again.
func onlyLoads(r *http.Request) bool {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	var chat struct{ Messages []struct{} }
	return json.Unmarshal(body, &chat) == nil && len(chat.Messages) == 0
}

type ollama struct{ w http.ResponseWriter }

func (o ollama) fail(status int, message string) { respond(o.w, status, object{"error": message}) }
func (o ollama) thinking(chunk string)           { o.delta("thinking", chunk) }
func (o ollama) text(chunk string)               { o.delta("content", chunk) }

func (o ollama) call(index int, id, name string, args []byte) {
	o.delta("tool_calls", []object{{"id": id, "function": object{"index": index, "name": name, "arguments": json.RawMessage(args)}}})
}

func (o ollama) end(reply Reply) {
	reason := "stop"
	if reply.Length {
		reason = "length"
	}
	send(o.w, "%s\n", object{
		"model": Model, "message": object{"role": "assistant", "content": ""},
		"done": true, "done_reason": reason, "prompt_eval_count": promptTokens, "eval_count": replyTokens,
	})
}

func (o ollama) delta(field string, value any) {
	send(o.w, "%s\n", object{"model": Model, "message": object{"role": "assistant", field: value}, "done": false})
}

func fixed(body object) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { respond(w, http.StatusOK, body) }
}

func respond(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	send(w, "%s\n", body)
}

func send(w http.ResponseWriter, format string, body object) {
	data, err := json.Marshal(body)
	if err != nil {
		panic(fmt.Sprintf("mockmodel: a scripted reply is not JSON: %v", err))
	}
	fmt.Fprintf(w, format, data)
	_ = http.NewResponseController(w).Flush() // it fails only when the client has left
}
