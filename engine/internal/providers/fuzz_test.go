package providers

import (
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

func cutEvery(text string, size int) (pieces []string) {
	for piece := range slices.Chunk([]byte(text), size) {
		pieces = append(pieces, string(piece))
	}
	return pieces
}

func FuzzToolCallsInText(f *testing.F) {
	const written = `{"name": "fs__read", "arguments": {"path":"a"}}`
	for _, text := range []string{
		written, "[" + written + "," + written + "]", "Looking.\n```json\n" + written + "\n```", "Like `<tool_call>" + written + "</tool_call>`.",
		"<think>x</think>\n<tool_call>" + written + "</tool_call> Done", "hmm é\n</think>\n\n  " + written, `<tool_call>{"name":"fs__read",oops`,
		"<tool_call>\n<function=fs__read>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>", `{"arguments":"{}","name":"other"}`,
		"{" + strings.Repeat(" ", longestLead) + written[1:],
	} {
		f.Add(text, uint8(2))
	}
	offered := tools("fs.read")
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		sorted := func(chunks []string) *llm.Message {
			var streamed outcome
			_, watch := new(Router).watch(t.Context(), true)
			defer watch.end()
			sink := newReplySink(&job{stream: streamed.take}, watch, &wire.Request{Tools: offered})
			for _, chunk := range chunks {
				sink.Chunk("", chunk)
			}
			message, _ := sink.finish(wire.Result{})
			equal(t, "streamed", [2]string{streamed.thought, streamed.text}, [2]string{message.Thinking, message.Content})
			return message
		}
		whole := sorted([]string{text})
		equal(t, "byte by byte", sorted(cutEvery(text, 1)), whole)
		equal(t, "in chunks", sorted(cutEvery(text, int(size)+2)), whole)
		for _, made := range whole.CallTools {
			if !isOffered(made.Function.Name, offered) {
				t.Errorf("a call to %q, which was not offered", made.Function.Name)
			}
		}
		if len(whole.CallTools) == 0 && !wire.ContainsAny(text, "think", "thought", "THINK", "<|channel|>") && trimBlanks(text) != "" {
			equal(t, "prose", whole.Content, text)
		}
	})
}

// packets is a server whose body arrives in these reads.
type packets []string

func (p packets) RoundTrip(req *http.Request) (*http.Response, error) {
	parts := make([]io.Reader, len(p))
	for i, part := range p {
		parts[i] = strings.NewReader(part)
	}
	header := http.Header{"Content-Type": {"text/event-stream"}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(io.MultiReader(parts...)), Request: req}, nil
}

type heardReply struct {
	wire.Result
	thought, text string
	failed        bool
}

func (h *heardReply) Chunk(thought, text string) { h.thought, h.text = h.thought+thought, h.text+text }
func (*heardReply) Alive()                       {}
func (*heardReply) Notice(string)                {}

func hearReply(t *testing.T, kindName string, body packets) (heard heardReply) {
	k, _ := kindOf(kindName)
	at := wire.Endpoint{URL: &url.URL{Scheme: "http", Host: "127.0.0.1:0"}, Transport: body}
	req := &wire.Request{Model: wire.Model{Name: "m", Tools: true}, Window: 8192, Messages: []*llm.Message{user("hi")}, Tools: tools("read")}
	result, err := k.newProtocol().Chat(t.Context(), at, req, &heard)
	heard.Result, heard.failed = result, err != nil
	return heard
}

func dataEvents(each ...string) string { return "data: " + strings.Join(each, "\n\ndata: ") + "\n\n" }

// sampleStreams each say "é" and call a tool. A stream that has an end holds one of endMarks.
var sampleStreams = []struct {
	kind, body, end string
	endMarks        []string
}{
	{openaiType, ": ping\r\n\r\n" + dataEvents(`{"choices":[{"delta":{"reasoning_content":"hm","content":"é"}}]}`,
		`{"choices":[{"delta":{"content":[{"thinking":"a"}],"tool_calls":[{"index":0,"id":"c","function":{"name":"read","arguments":"{"}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"}"}}]}}],"usage":{"prompt_tokens":1}}`),
		dataEvents(`{"choices":[{"finish_reason":"tool_calls"}]}`, "[DONE]"), []string{"finish_reason", "[done]"}},
	{"openai-responses", dataEvents(`{"type":"response.output_text.delta","delta":"é"}`,
		`{"type":"response.output_item.done","item":{"type":"reasoning","encrypted_content":"x","summary":[]}}`,
		`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"c","name":"read","arguments":"{}"}}`),
		dataEvents(`{"type":"response.completed","response":{"usage":{"input_tokens":1}}}`), []string{"response.completed", "response.incomplete"}},
	{"anthropic", dataEvents(`{"type":"content_block_start","content_block":{"type":"thinking","thinking":"hm","signature":"s"}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"é"}}`,
		`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"c","name":"read"}}`,
		`{"type":"content_block_delta","index":2,"delta":{"partial_json":"{}"}}`, `{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`),
		dataEvents(`{"type":"message_stop"}`), []string{"message_stop"}},
	{"gemini", dataEvents(`{"candidates":[{"content":{"parts":[{"text":"é"},{"functionCall":{"name":"read","args":{}},"thoughtSignature":"s"}]}}]}`),
		dataEvents(`{"candidates":[{"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":1}}`), []string{"finishreason", "blockreason"}},
	{ollamaType, `{"model":"m","message":{"thinking":"hm","content":"é","tool_calls":[{"function":{"name":"read","arguments":{"a":1}}}]}}` + "\n",
		`{"model":"m","done":true,"done_reason":"stop","eval_count":1}` + "\n", []string{`"done"`}},
}

func TestAStreamThatStopsAnywhereBeforeItsEndIsAnError(t *testing.T) {
	for _, s := range sampleStreams {
		if got := hearReply(t, s.kind, packets{s.body, s.end}); got.failed || got.text != "é" || len(got.Calls) != 1 {
			t.Errorf("%s, whole: %+v", s.kind, got)
		}
		for length := len(s.body) + len("data: {"); length >= 0; length -= 7 {
			if got := hearReply(t, s.kind, packets{(s.body + s.end)[:length]}); !got.failed {
				t.Errorf("%s, cut at %d: %+v", s.kind, length, got)
			}
		}
	}
}

func FuzzProviderStream(f *testing.F) {
	for i, s := range sampleStreams {
		f.Add(uint8(i), s.body+s.end, uint8(0))
		f.Add(uint8(i), s.body, uint8(6))
	}
	f.Fuzz(func(t *testing.T, protocol uint8, body string, size uint8) {
		s := sampleStreams[int(protocol)%len(sampleStreams)]
		whole := hearReply(t, s.kind, packets{body})
		equal(t, s.kind+" in chunks", hearReply(t, s.kind, cutEvery(body, int(size)+1)), whole)

		folded := strings.ToLower(strings.ToUpper(body)) // as JSON keys are matched
		mayEnd := strings.Contains(body, `\u`) || slices.ContainsFunc(s.endMarks, func(mark string) bool { return strings.Contains(folded, mark) })
		if !mayEnd && !whole.failed {
			t.Errorf("%s: a stream with no end gave %+v", s.kind, whole)
		}
	})
}
