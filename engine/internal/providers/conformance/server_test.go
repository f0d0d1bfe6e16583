package conformance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/catena/catena/engine/internal/providers"
	"github.com/catena/catena/engine/llm"
)

const goodKey = "key-0123456789"

// A dialect is the server's side of a protocol.
type dialect struct {
	kind, model, keyHeader string
	// describe answers a path that is not the chat's, or returns "".
	describe func(path string) string
	chatPath string
	// check returns the reason to refuse a request, or "".
	check func(s *server, req node) string
	// stream returns a reply's events. The last one marks its end.
	stream func(s *server, req node, r reply) []string
	// refuse wraps a reason as the server does.
	refuse                             func(reason string) string
	refusalStatus                      int // 400 if unset
	wrongKey, quota, missing, overflow failure
}

type failure struct {
	status       int
	body, reason string
}

// A reply is what the model says next.
type reply struct {
	thought string
	text    []string
	calls   []string // wire names; each gets the arguments {"path":"a"}
	atLimit bool
	cut     bool
	fail    failure
	raw     string
}

type server struct {
	dialect
	*httptest.Server
	t    *testing.T
	pool *providers.Pool
	opts providers.Options

	mu       sync.Mutex
	next     reply
	veto     func(req node) string // a further reason to refuse
	header   http.Header
	body     string
	refusals []string
	signed   map[string]string // signature -> what it covers
}

func newServer(t *testing.T, d dialect) *server {
	s := &server{dialect: d, t: t, pool: providers.NewPool(), signed: map[string]string{}}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	t.Cleanup(s.pool.Close)
	s.opts = providers.Options{DefaultModel: "box/" + d.model, Backends: []providers.Backend{
		{Name: "box", Type: d.kind, URL: s.URL, APIKey: func() (string, error) { return goodKey, nil }},
	}}
	return s
}

func dialects() []dialect {
	return []dialect{ollama(), completions(), responses(), anthropic(), gemini()}
}

func each(t *testing.T, test func(t *testing.T, s *server)) {
	for _, d := range dialects() {
		t.Run(d.kind, func(t *testing.T) { test(t, newServer(t, d)) })
	}
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	req := decode(string(body))
	fail := func(f failure) { http.Error(w, f.body, f.status) }
	switch model := req.at("model").text(); {
	case strings.TrimPrefix(r.Header.Get(s.keyHeader), "Bearer ") != goodKey:
		fail(s.wrongKey)
		return
	case model != "" && model != s.model, r.URL.RequestURI() != s.chatPath && s.describe(r.URL.Path) == "":
		fail(s.missing)
		return
	case r.URL.RequestURI() != s.chatPath:
		fmt.Fprint(w, s.describe(r.URL.Path))
		return
	}
	s.body, s.header = string(body), r.Header
	reason := s.check(s, req)
	if reason == "" && s.veto != nil {
		reason = s.veto(req)
	}
	switch {
	case reason != "":
		s.refusals = append(s.refusals, reason)
		fail(failure{status: cmp.Or(s.refusalStatus, http.StatusBadRequest), body: s.refuse(reason)})
	case s.next.fail.status != 0:
		fail(s.next.fail)
	default:
		events := s.stream(s, req, s.next)
		if s.next.cut || s.next.raw != "" {
			events = append(events[:1], s.next.raw)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, strings.Join(events, ""))
	}
}

func (s *server) sign(covers string) string {
	signature := fmt.Sprintf("%s-signed-%d", s.kind, len(s.signed))
	s.signed[signature] = covers
	return signature
}

type outcome struct {
	llm.Reply
	pieces  []string
	thought string
	notices string
}

func (s *server) try(next reply, req llm.Request) (o outcome, err error) {
	s.mu.Lock()
	s.next = next
	s.mu.Unlock()
	if req.Messages == nil {
		req.Messages = []*llm.Message{user("hi")}
	}
	req.Retry.InitialBackoff = time.Millisecond
	o.Reply, err = s.pool.Router(s.opts).Generate(s.t.Context(), req, func(d llm.Delta) {
		o.thought, o.notices = o.thought+d.Thought, o.notices+d.Notice
		if d.Text != "" {
			o.pieces = append(o.pieces, d.Text)
		}
	})
	return o, err
}

// mend is try for a request that must succeed in the end.
func (s *server) mend(next reply, req llm.Request) outcome {
	s.t.Helper()
	o, err := s.try(next, req)
	if err != nil {
		s.t.Fatalf("%v\n%.3000s", err, s.body)
	}
	return o
}

// ask is try for a request that must be right the first time.
func (s *server) ask(next reply, req llm.Request) outcome {
	s.t.Helper()
	s.refusals = nil
	o := s.mend(next, req)
	if len(s.refusals) > 0 {
		s.t.Fatalf("%s refused: %q", s.kind, s.refusals)
	}
	return o
}

func says(text ...string) reply { return reply{text: text} }

func user(text string) *llm.Message { return &llm.Message{Role: llm.User, Content: text} }

func tool(name, schema string) llm.Tool { return llm.Tool{Name: name, Parameters: []byte(schema)} }

func readTool() []llm.Tool {
	return []llm.Tool{tool("fs.read", `{"type":"object","properties":{"path":{"type":"string"}}}`)}
}

// answered adds a reply to a thread as a reload would give it, with its calls' results.
func answered(t *testing.T, thread []*llm.Message, m *llm.Message) []*llm.Message {
	var reloaded llm.Message
	if err := json.Unmarshal([]byte(encode(m)), &reloaded); err != nil {
		t.Fatal(err)
	}
	thread = append(thread, &reloaded)
	for _, call := range m.CallTools {
		thread = append(thread, &llm.Message{Role: llm.ToolRole, ToolCallID: call.ID, Content: fmt.Sprint("result-", len(thread))})
	}
	return thread
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s is missing from %.3000s", part, text)
		}
	}
}

// A node is a part of a JSON document. A missing one is empty.
type node struct{ value any }

func decode(text string) (n node) {
	_ = json.Unmarshal([]byte(text), &n.value)
	return n
}

func (n node) at(path ...string) node {
	for _, key := range path {
		n = node{n.fields()[key]}
	}
	return n
}

func (n node) fields() map[string]any { fields, _ := n.value.(map[string]any); return fields }
func (n node) text() string           { text, _ := n.value.(string); return text }
func (n node) number() float64        { number, _ := n.value.(float64); return number }
func (n node) exists() bool           { return n.value != nil }

func (n node) items() (items []node) {
	values, _ := n.value.([]any)
	for _, value := range values {
		items = append(items, node{value})
	}
	return items
}

// stranger returns a key of the node that is not among the allowed.
func (n node) stranger(allowed string) string {
	for key := range n.fields() {
		if !strings.Contains(" "+allowed+" ", " "+key+" ") {
			return key
		}
	}
	return ""
}

func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func data(format string, args ...any) string { return "data: " + fmt.Sprintf(format, args...) + "\n\n" }

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// schemaFault returns what a server would refuse in a schema. With keywords it
// takes only those, and no lists of types.
func schemaFault(schema node, keywords string) string {
	switch {
	case schema.fields() == nil:
		return "a schema is not an object"
	case schema.at("$ref").exists():
		return "a reference is not resolved"
	case strings.Contains(encode(schema.at("type").value), "array") && schema.at("items").fields() == nil:
		return "array schema missing items"
	case keywords != "" && schema.stranger(keywords) != "":
		return "unknown name " + schema.stranger(keywords)
	case keywords != "" && schema.at("type").items() != nil:
		return "type is a list"
	}
	children := schema.at("anyOf").items()
	for _, property := range schema.at("properties").fields() {
		children = append(children, node{property})
	}
	if items := schema.at("items"); items.exists() {
		children = append(children, items)
	}
	for _, child := range children {
		if fault := schemaFault(child, keywords); fault != "" {
			return fault
		}
	}
	return ""
}

func argumentsFault(schema node, keywords string) string {
	if schema.at("type").text() != "object" || schema.at("anyOf").exists() || schema.at("oneOf").exists() || schema.at("allOf").exists() {
		return "the top level must be a plain object"
	}
	return schemaFault(schema, keywords)
}
