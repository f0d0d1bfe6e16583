package session_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/session"
)

// A rig is a home, a project and a model server of one test's own.
type rig struct {
	*testing.T
	homeDir, dir string

	mu       sync.Mutex
	answer   func(request) reply
	requests []request
	events   []engine.Event
}

type request struct {
	Model    string
	Messages []struct{ Role, Content string }
	Tools    []json.RawMessage
	Raw      struct {
		Messages []json.RawMessage
		Format   json.RawMessage `json:"response_format"`
		Tier     string          `json:"service_tier"`
	}
}

func (q request) last() string { return q.Messages[len(q.Messages)-1].Content }

type reply struct {
	status int
	text   string
	calls  [][2]string // a tool's wire name and its arguments
	hang   bool        // after the text, until the client leaves
}

func use(tool, args string) reply { return reply{calls: [][2]string{{tool, args}}} }

func newRig(t *testing.T, answer func(request) reply) *rig {
	r := &rig{T: t, homeDir: t.TempDir(), dir: t.TempDir(), answer: answer}
	server := httptest.NewServer(http.HandlerFunc(r.serve))
	t.Cleanup(server.Close)
	r.check(config.Folder{Dir: r.homeDir}.Update(func(c *config.Config) error {
		c.Backends = []config.Backend{{Name: "mock", Type: "openai", URL: server.URL}}
		return c.Set(config.DefaultModel, "mock/m", "")
	}))
	return r
}

func (r *rig) serve(w http.ResponseWriter, req *http.Request) {
	var body json.RawMessage
	var q request
	if json.NewDecoder(req.Body).Decode(&body) != nil || json.Unmarshal(body, &q) != nil || json.Unmarshal(body, &q.Raw) != nil {
		http.NotFound(w, req)
		return
	}
	r.mu.Lock()
	r.requests = append(r.requests, q)
	answer := r.answer
	r.mu.Unlock()
	a := answer(q)
	if a.status != 0 {
		http.Error(w, `{"error":{"message":"`+a.text+`"}}`, a.status)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	text, _ := json.Marshal(a.text)
	fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":%s}}]}\n\n", text)
	if a.hang {
		w.(http.Flusher).Flush()
		<-req.Context().Done()
		return
	}
	for i, call := range a.calls {
		fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"tool_calls\":[{\"index\":%d,\"id\":\"c%d_%d\",\"function\":{\"name\":%q,\"arguments\":%q}}]}}]}\n\n",
			i, len(q.Messages), i, call[0], call[1])
	}
	fmt.Fprint(w, "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n")
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) write(name, text string) string {
	path := filepath.Join(r.dir, name)
	r.check(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (r *rig) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.dir, name))
	return string(data)
}

// taken returns the model requests since it was last called.
func (r *rig) taken() (requests []request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	requests, r.requests = r.requests, nil
	return requests
}

func (r *rig) setAnswer(answer func(request) reply) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

// open opens a session as a process of its own would: a new one if id is "".
func (r *rig) open(id string, opts session.Options) (*session.Session, *session.Home) {
	r.Helper()
	home := session.OpenAt(r.homeDir)
	r.Cleanup(func() { r.check(home.Close()) })
	opts.Dir = r.dir
	show := opts.Show
	opts.Show = func(record session.Record) {
		if r.events = append(r.events, record.Event); show != nil {
			show(record)
		}
	}
	s, err := home.NewSession(opts)
	if id != "" {
		s, err = home.OpenSession(r.Context(), id, opts)
	}
	r.check(err)
	return s, home
}

func (r *rig) say(s *session.Session, words string) session.Result {
	r.Helper()
	result, err := s.Prompt(r.Context(), engine.Prompt{{Text: words}})
	r.check(err)
	return result
}

func (r *rig) wantError(err error, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			r.Fatalf("the error is %v, want one with %q", err, part)
		}
	}
}

func answering(approved bool, asked *[]engine.Question) func(context.Context, string, engine.Question) (engine.Answer, error) {
	return func(_ context.Context, _ string, q engine.Question) (engine.Answer, error) {
		*asked = append(*asked, q)
		return engine.Answer{Approved: approved}, nil
	}
}
