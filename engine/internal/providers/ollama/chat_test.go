package ollama

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/auth"
	"golang.org/x/crypto/ssh"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

type transcript struct{ thought, text string }

func (s *transcript) Chunk(thought, text string) { s.thought, s.text = s.thought+thought, s.text+text }
func (*transcript) Alive()                       {}
func (*transcript) Notice(string)                {}

func serve(t *testing.T, handler http.HandlerFunc) wire.Endpoint {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	address, _ := url.Parse(server.URL)
	return wire.Endpoint{URL: address, Transport: server.Client().Transport}
}

func sameJSON(a, b []byte) bool {
	var x, y any
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}

func TestChatSpeaksOllamasOwnTypes(t *testing.T) {
	call := llm.ToolCall{ID: "1", Function: llm.Function{Name: "read", Arguments: `{"z":1,"a":["é"]}`}}
	withTools := wire.Request{
		Model: wire.Model{Name: "m", Thinking: true}, Think: "high", Window: 8, MaxTokens: 2, Temperature: new(0.0),
		Tools: []llm.Tool{{Name: "read", Description: "Reads.", Parameters: []byte(`{"properties":{"z":{"type":"integer","minimum":1}}}`)}},
		Messages: []*llm.Message{
			{Role: llm.User, Content: "Look.", Images: []llm.Image{{Data: []byte{1, 2}}}},
			{Role: llm.Assistant, Thinking: "Hm.", CallTools: []llm.ToolCall{call}},
			{Role: llm.ToolRole, ToolCallID: "1", Content: "a\n"},
		},
	}
	at := serve(t, func(w http.ResponseWriter, r *http.Request) {
		sent, _ := io.ReadAll(r.Body)
		var understood api.ChatRequest
		err := json.Unmarshal(sent, &understood)
		if again, _ := json.Marshal(understood); err != nil || !sameJSON(sent, again) {
			t.Errorf("sent %s\nunderstood %s, %v", sent, again, err)
		}
		var made api.ToolCall
		_ = json.NewDecoder(strings.NewReader(`{"id":"1","function":{"name":"read","arguments":` + call.Function.Arguments + `}}`)).Decode(&made)
		for _, part := range []api.ChatResponse{
			{Message: api.Message{Thinking: "So", Content: "<a>"}},
			{Message: api.Message{Content: "é", ToolCalls: []api.ToolCall{made}}},
			{Done: true, DoneReason: "length", Metrics: api.Metrics{PromptEvalCount: 5, EvalCount: 3}},
		} {
			_ = json.NewEncoder(w).Encode(part)
		}
	})
	want := wire.Result{Calls: []llm.ToolCall{call}, Stop: llm.StopLength, Usage: llm.Usage{Input: 5, Output: 3}}
	p := New()
	for _, req := range []wire.Request{withTools, withTools, {OutputSchema: []byte(`{"type":"string"}`)}} {
		var said transcript
		if got, err := p.Chat(t.Context(), at, &req, &said); err != nil || !reflect.DeepEqual(got, want) || said != (transcript{"So", "<a>é"}) {
			t.Errorf("got %+v, %+v, %v", got, said, err)
		}
	}
}

func TestChatIsSignedWhenOllamaAuthIsSet(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("OLLAMA_AUTH", "1")
	key, err := ssh.MarshalPrivateKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize)), "")
	if err != nil || os.Mkdir(filepath.Join(home, ".ollama"), 0o700) != nil ||
		os.WriteFile(filepath.Join(home, ".ollama", "id_ed25519"), pem.EncodeToMemory(key), 0o600) != nil {
		t.Fatal("cannot make a key", err)
	}
	at := serve(t, func(w http.ResponseWriter, r *http.Request) {
		want, _ := auth.Sign(r.Context(), []byte("POST,"+r.RequestURI))
		if got := r.Header.Get("Authorization"); got == "" || got != want {
			t.Errorf("%s was signed %q; want %q", r.RequestURI, got, want)
		}
		_, _ = io.WriteString(w, `{"done":true}`)
	})
	// Ollama's client shows what the server expects.
	if err := Client(at).Chat(t.Context(), &api.ChatRequest{}, func(api.ChatResponse) error { return nil }); err != nil {
		t.Fatal(err)
	}
	if _, err := New().Chat(t.Context(), at, &wire.Request{}, new(transcript)); err != nil {
		t.Fatal(err)
	}
}
