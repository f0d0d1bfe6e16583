package providers

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ollama/ollama/api"

	"github.com/catena/catena/engine/llm"
)

// behindV1 puts Ollama's own API beside a fake's Chat Completions. Like Ollama it
// tells a window only once the model is loaded, and renders the newest messages that
// fit. A token is one byte, so it counts four times as many as Catena.
func behindV1(t *testing.T, name string, turns ...turn) *fake {
	const window = 3000
	f := newFake(t, openaiType, turns...)
	f.models[0].name, f.models[0].window = name, 0
	var loaded atomic.Bool
	mux := http.NewServeMux()
	mux.Handle("/", f)
	mux.HandleFunc("GET /api/ps", func(w http.ResponseWriter, _ *http.Request) {
		running := []object{}
		if loaded.Load() {
			running = append(running, object{"name": name + ":latest", "context_length": window})
		}
		fmt.Fprint(w, encode(object{"models": running}))
	})
	mux.HandleFunc("POST /api/chat", func(w http.ResponseWriter, r *http.Request) {
		var req api.ChatRequest
		if err := json.NewDecoder(r.Body).Decode(&req); err != nil || req.Options["num_ctx"] != nil || req.Shift != nil || len(req.Messages) > 0 && !req.DebugRenderOnly {
			t.Errorf("a request that would run or reload the model: %+v, %v", req, err)
		}
		loaded.Store(true)
		rendered := ""
		for i := len(req.Messages) - 1; i >= 0; i-- {
			longer := req.Messages[i].Content + rendered
			if rendered != "" && len(longer) > window && *req.Truncate {
				break
			}
			rendered = longer
		}
		fmt.Fprint(w, encode(object{"_debug_info": object{"rendered_template": rendered}}))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	f.opts.Backends[0].URL, f.opts.DefaultModel = server.URL+"/v1", name
	return f
}

func TestAnOllamaBehindAnotherAPIGivesItsWindow(t *testing.T) {
	for _, name := range []string{"m", "gpt-5"} {
		equal(t, name, behindV1(t, name, says("ok")).ask(llm.Request{}).Window, 3000)
	}
}

func TestAnOllamaBehindAnotherAPIIsSentNothingThatItWouldCut(t *testing.T) {
	long := strings.Repeat("7", 3500)
	for _, messages := range [][]*llm.Message{{user(long)}, {user(long), assistant("a"), user("b")}} {
		f := behindV1(t, "m", says("ok"))
		err := f.try(llm.Request{Messages: messages}).err
		failsWith(t, err, "OLLAMA_CONTEXT_LENGTH")
		equal(t, "overflow", errors.Is(err, llm.ErrOverflow), true)
		equal(t, "requests", len(f.requests()), 0)
	}

	f := behindV1(t, "m", says("ok"))
	got := f.ask(llm.Request{Shift: true, Messages: []*llm.Message{user(long), assistant("a"), user("b")}})
	holds(t, strings.Join(got.notices, ""), "earliest messages")
	equal(t, "requests", len(f.requests()), 1)
}

func TestAReplyPastTheWindowOfAnOllamaBehindAnotherAPIIsCutOff(t *testing.T) {
	for output, cut := range map[int]bool{100: false, 101: true} {
		counts := event(object{"choices": []object{{"finish_reason": "stop"}}, "usage": object{"prompt_tokens": 2900, "completion_tokens": output}}) + done
		f := behindV1(t, "m", turn{text: []string{"ok"}, raw: counts})
		equal(t, fmt.Sprint(output), f.ask(llm.Request{}).Stop == llm.StopLength, cut)
	}
}

func TestAServerOfMessagesGivesItsWindowInItsOtherList(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/models" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, `{"data": [{"id": "claude-opus-5", "meta": {"n_ctx": 4096}}]}`)
	}))
	defer server.Close()
	pool := NewPool()
	defer pool.Close()
	router := pool.Router(Options{Backends: []Backend{{Name: "box", Type: "anthropic", URL: server.URL}}, DefaultModel: "claude-opus-5"})
	_, err := router.Generate(t.Context(), llm.Request{Messages: []*llm.Message{user(filler(5000))}}, nil)
	failsWith(t, err, "over the limit of 4096")
}
