package providers

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func TestMain(m *testing.M) {
	// No test may find the Ollama of the machine that it runs on. Nothing can listen on port 0.
	if err := os.Setenv("OLLAMA_HOST", deadURL); err != nil {
		panic(err)
	}
	for _, name := range KeyVariables() {
		_ = os.Unsetenv(name) // nor a hosted provider
	}
	os.Exit(m.Run())
}

const deadURL = "http://127.0.0.1:0"

type object = map[string]any

// A turn is what the server does with one chat request.
type turn struct {
	think   string
	text    []string
	calls   []llm.ToolCall
	finish  string // "stop" if empty
	noUsage bool

	status int // answer with this, body and header instead
	body   string
	header http.Header

	raw   string        // after the text, send this in place of a proper end
	cut   bool          // after the text, just end
	stall chan struct{} // after the text, wait for this or for the client to leave
}

func says(text ...string) turn { return turn{text: text} }

func fails(status int, reason string) turn {
	return turn{status: status, body: encode(object{"error": reason})}
}

type sentMessage struct {
	Role       string
	Content    json.RawMessage
	Images     [][]byte
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       string
		Function struct {
			Name      string
			Arguments json.RawMessage
		}
	} `json:"tool_calls"`
}

func (m sentMessage) text() (text string) {
	_ = json.Unmarshal(m.Content, &text)
	return text
}

// A sent is a chat request as the server got it.
type sent struct {
	Model    string
	Messages []sentMessage
	Tools    []struct{ Function struct{ Name string } }

	body   string
	header http.Header
}

// field returns the JSON at a path of keys, or "".
func (s sent) field(path ...string) string {
	raw := json.RawMessage(s.body)
	for _, key := range path {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(raw, &fields)
		raw = fields[key]
	}
	return string(raw)
}

func (s sent) roles() string {
	var roles []string
	for _, m := range s.Messages {
		roles = append(roles, m.Role)
	}
	return strings.Join(roles, " ")
}

type installed struct {
	name         string
	window       int
	capabilities []string
	remote       string
}

var everything = []string{"completion", "tools", "thinking", "vision"}

// A fake is a model server on loopback that speaks both protocols.
type fake struct {
	*httptest.Server
	t      testing.TB
	kind   string
	pool   *Pool
	opts   Options
	models []installed
	turns  []turn               // the last repeats
	judge  func(sent) (no turn) // may refuse a request, with a status or a raw end

	connections, lookups atomic.Int64
	mu                   sync.Mutex
	got                  []sent
}

func newFake(t testing.TB, kind string, turns ...turn) *fake {
	f := &fake{t: t, kind: kind, pool: NewPool(), turns: turns, models: []installed{{name: "m", window: 131072, capabilities: everything}}}
	f.Server = httptest.NewUnstartedServer(f)
	f.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			f.connections.Add(1)
		}
	}
	f.Start()
	t.Cleanup(f.Close)
	t.Cleanup(f.pool.Close)
	f.opts = Options{Backends: []Backend{{Name: "box", Type: kind, URL: f.URL}}, DefaultModel: "m"}
	return f
}

// eachProtocol runs a test once for each protocol.
func eachProtocol(t *testing.T, test func(t *testing.T, f *fake)) {
	for _, kind := range []string{ollamaType, openaiType} {
		t.Run(kind, func(t *testing.T) { test(t, newFake(t, kind, says("ok"))) })
	}
}

func (f *fake) requests() []sent {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.got)
}

func (f *fake) last() sent { got := f.requests(); return got[len(got)-1] }

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	req := sent{body: string(body), header: r.Header}
	_ = json.Unmarshal(body, &req)
	at := slices.IndexFunc(f.models, func(m installed) bool { return m.name == req.Model })
	switch {
	case r.URL.Path == "/api/ps" && f.kind != ollamaType:
		f.lookups.Add(1)
		http.NotFound(w, r)
	case r.Method == http.MethodGet:
		f.lookups.Add(1)
		var list []object
		for _, m := range f.models {
			list = append(list, object{"id": m.name, "name": m.name, "max_model_len": m.window, "remote_host": m.remote})
		}
		fmt.Fprint(w, encode(object{"data": list, "models": list}))
	case at < 0:
		f.lookups.Add(1)
		http.Error(w, encode(object{"error": "model '" + req.Model + "' not found"}), http.StatusNotFound)
	case r.URL.Path == "/api/show":
		f.lookups.Add(1)
		m := f.models[at]
		fmt.Fprint(w, encode(object{"capabilities": m.capabilities, "model_info": object{"general.architecture": "x", "x.context_length": m.window}}))
	case r.URL.Path == "/api/chat", r.URL.Path == "/v1/chat/completions":
		f.play(w, r, f.take(req))
	default:
		http.NotFound(w, r)
	}
}

func (f *fake) take(req sent) turn {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.got = append(f.got, req)
	if f.judge != nil {
		if refusal := f.judge(req); refusal.status != 0 || refusal.raw != "" {
			return refusal
		}
	}
	return f.turns[min(len(f.got), len(f.turns))-1]
}

func (f *fake) play(w http.ResponseWriter, r *http.Request, t turn) {
	if t.status != 0 {
		for key, values := range t.header {
			w.Header()[key] = values
		}
		w.WriteHeader(t.status)
		fmt.Fprint(w, t.body)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	if t.think != "" {
		fmt.Fprint(w, f.piece(object{"thinking": t.think, "reasoning_content": t.think}))
	}
	for _, text := range t.text {
		fmt.Fprint(w, f.piece(object{"content": text}))
	}
	if t.stall != nil {
		w.(http.Flusher).Flush()
		select {
		case <-t.stall:
		case <-r.Context().Done():
			return
		}
	}
	if t.cut || t.raw != "" {
		fmt.Fprint(w, t.raw)
		return
	}
	for i, call := range t.calls {
		var arguments any = call.Function.Arguments
		if f.kind == ollamaType {
			arguments = json.RawMessage(call.Function.Arguments)
		}
		fmt.Fprint(w, f.piece(object{"tool_calls": []object{{"index": i, "id": call.ID, "function": object{"name": call.Function.Name, "arguments": arguments}}}}))
	}
	fmt.Fprint(w, f.ending(t))
}

func (f *fake) piece(delta object) string {
	if f.kind == ollamaType {
		return `{"model":"m","message":` + encode(delta) + "}\n"
	}
	return event(object{"choices": []object{{"delta": delta}}})
}

func (f *fake) ending(t turn) string {
	reason, input, output := cmp.Or(t.finish, "stop"), 11, 7
	if t.noUsage {
		input, output = 0, 0
	}
	if f.kind == ollamaType {
		return encode(object{"done": true, "done_reason": reason, "prompt_eval_count": input, "eval_count": output}) + "\n"
	}
	return event(object{"choices": []object{{"finish_reason": reason}}}) +
		event(object{"choices": []object{}, "usage": object{"prompt_tokens": input, "completion_tokens": output}}) + done
}

const done = "data: [DONE]\n\n"

func event(v any) string { return "data: " + encode(v) + "\n\n" }

func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}
