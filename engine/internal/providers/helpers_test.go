package providers

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

// An outcome is a reply with what was streamed on the way to it.
type outcome struct {
	llm.Reply
	err           error
	text, thought string // since the last retry
	pieces        []string
	retries       []llm.Retry
	notices       []string
}

func (o *outcome) take(d llm.Delta) {
	o.text, o.thought = o.text+d.Text, o.thought+d.Thought
	switch {
	case d.Text != "":
		o.pieces = append(o.pieces, d.Text)
	case d.Retry != nil:
		o.text, o.thought, o.retries = "", "", append(o.retries, *d.Retry)
	case d.Notice != "":
		o.notices = append(o.notices, d.Notice)
	}
}

func (f *fake) try(req llm.Request) (o outcome) {
	if req.Messages == nil {
		req.Messages = []*llm.Message{user("hi")}
	}
	if req.Retry == (chains.RetryPolicy{}) {
		req.Retry.InitialBackoff = time.Millisecond
	}
	o.Reply, o.err = f.pool.Router(f.opts).Generate(f.t.Context(), req, o.take)
	return o
}

// ask is try for a request that must succeed, and stream just what it returns.
func (f *fake) ask(req llm.Request) outcome {
	f.t.Helper()
	o := f.try(req)
	if o.err != nil {
		f.t.Fatal(o.err)
	}
	equal(f.t, "streamed text", o.text, o.Message.Content)
	equal(f.t, "streamed thought", o.thought, o.Message.Thinking)
	return o
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %.1500s", part, text)
		}
	}
}

func failsWith(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", parts)
	}
	holds(t, err.Error(), parts...)
}

func user(text string) *llm.Message      { return &llm.Message{Role: llm.User, Content: text} }
func assistant(text string) *llm.Message { return &llm.Message{Role: llm.Assistant, Content: text} }

func calling(calls ...llm.ToolCall) *llm.Message {
	return &llm.Message{Role: llm.Assistant, CallTools: calls}
}

func result(id, text string) *llm.Message {
	return &llm.Message{Role: llm.ToolRole, ToolCallID: id, Content: text}
}

func call(id, name, arguments string) llm.ToolCall {
	return llm.ToolCall{ID: id, Function: llm.Function{Name: name, Arguments: arguments}}
}

func tools(names ...string) (list []llm.Tool) {
	for _, name := range names {
		list = append(list, llm.Tool{Name: name, Parameters: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}}}`)})
	}
	return list
}

func describeCalls(m *llm.Message) string {
	var parts []string
	for _, c := range m.CallTools {
		parts = append(parts, c.Function.Name+c.Function.Arguments)
	}
	return strings.Join(parts, " ")
}

func filler(tokens int) string { return strings.Repeat("abc ", tokens) }

func attempts(n int) chains.RetryPolicy {
	return chains.RetryPolicy{MaxAttempts: n, InitialBackoff: time.Millisecond}
}
