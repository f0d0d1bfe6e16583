package providers

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func TestTextThoughtCallsAndUsage(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		// The finish reason is "stop": the calls decide.
		f.turns = []turn{{think: "hmm", text: []string{"Let me ", "look."}, calls: []llm.ToolCall{call("id7", "fs__read", `{"path":"a"}`)}}}
		o := f.ask(llm.Request{Tools: tools("fs.read")})
		equal(t, "pieces", o.pieces, []string{"Let me ", "look."})
		equal(t, "thought", o.thought, "hmm")
		equal(t, "calls", o.Message.CallTools, []llm.ToolCall{call("id7", "fs.read", `{"path":"a"}`)})
		equal(t, "usage", [2]int{o.Usage.Input, o.Usage.Output}, [2]int{11, 7})

		f.turns = []turn{{text: []string{filler(30)}, noUsage: true}}
		callTokens := o.Message.Tokens()
		o = f.ask(llm.Request{Messages: []*llm.Message{user(filler(50)), o.Message, result("id7", filler(5))}})
		equal(t, "estimated usage", [2]int{o.Usage.Input, o.Usage.Output}, [2]int{50 + callTokens + 5, 30})
		holds(t, f.last().body, map[string]string{ollamaType: `"thinking":"hmm"`, openaiType: `"include_usage":true`}[f.kind])
	})
}

func TestRepeatedAndMissingIDsAreReplaced(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		f.turns = []turn{{calls: []llm.ToolCall{call("call_0", "a", "{}"), call("", "b", "{}"), call("new", "c", "{}"), call("new", "d", "{}")}}}
		calls := f.ask(llm.Request{Messages: []*llm.Message{user("go"), calling(call("call_0", "a", "{}")), result("call_0", "")}}).Message.CallTools
		equal(t, "a fresh id", calls[2].ID, "new")
		seen := map[string]bool{"": true, "call_0": true}
		for _, c := range calls {
			equal(t, c.ID+" is taken", seen[c.ID], false)
			seen[c.ID] = true
		}
	})
}

func TestACutOffCallIsNeverReturned(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		whole := turn{calls: []llm.ToolCall{call("a", "fs__write", `{"path":"a"}`)}}
		req := llm.Request{Tools: tools("fs.write")}
		for _, cut := range []turn{
			{calls: whole.calls, finish: "length"},
			{text: []string{`<tool_call>{"name":"fs__write","arguments":{}}`}, finish: "length"},
			{think: "on and on", finish: "length"},
		} {
			stuck := newFake(t, f.kind, cut)
			o := stuck.ask(req)
			equal(t, "reply", []any{o.Stop, o.text, describeCalls(o.Message), len(stuck.requests())}, []any{llm.StopLength, "", "", 3})
			holds(t, stuck.last().body, "hit the output limit")

			o = newFake(t, f.kind, cut, whole).ask(req)
			equal(t, "second try", []any{o.Stop, describeCalls(o.Message), o.Paid().Output}, []any{llm.Stop(""), `fs.write{"path":"a"}`, 14})
		}
		f.turns = []turn{{text: []string{"A long ans"}, finish: "length"}}
		o := f.ask(req)
		equal(t, "cut-off prose", []any{o.Stop, o.text, len(f.requests())}, []any{llm.StopLength, "A long ans", 1})
	})
}

// chunkings gives text whole, a character at a time, and cut at each place.
func chunkings(text string) [][]string {
	all := [][]string{{text}, strings.Split(text, "")}
	for i := 1; i < len(text); i++ {
		all = append(all, []string{text[:i], text[i:]})
	}
	return all
}

func TestThinkTagsAreSplitOffAtAnyChunkEdge(t *testing.T) {
	f := newFake(t, openaiType)
	for text, want := range map[string][2]string{
		"<think>hmm</think>yes":              {"hmm", "yes"},
		"\n<think>a < b</think>\n\nyes <":    {"a < b", "yes <"},
		"hmm\n</think>\n\nyes":               {"hmm\n", "yes"},
		"</think>yes":                        {"", "yes"},
		"<thing> is not a tag":               {"", "<thing> is not a tag"},
		"  <th":                              {"", "  <th"},
		"Strip `</think>` first":             {"", "Strip `</think>` first"},
		`Cut at "</think>".`:                 {"", `Cut at "</think>".`},
		"Use <think> and </think>.":          {"", "Use <think> and </think>."},
		"<think>a</think>b</think> survives": {"a", "b</think> survives"},
	} {
		for _, chunks := range chunkings(text) {
			f.turns = []turn{says(chunks...)}
			o := f.ask(llm.Request{})
			equal(t, encode(chunks), [2]string{o.thought, o.text}, want)
			if strings.HasPrefix(text, "<think>") {
				equal(t, "text taken back", o.retries, nil)
			}
		}
	}
}

func TestCallsWrittenAsTextAreCalls(t *testing.T) {
	const written, meant = `{"name": "fs__read", "arguments": {"path":"a"}}`, `fs.read{"path":"a"}`
	f := newFake(t, openaiType)
	for text, want := range map[string][2]string{
		written:                             {"", meant},
		"[" + written + "," + written + "]": {"", meant + " " + meant},
		"Looking.\n```json\n" + written + "\n```":                                                        {"Looking.\n", meant},
		"Looking. <tool_call>" + written + "</tool_call>":                                                {"Looking. ", meant},
		"<think>x</think><tool_call>" + written:                                                          {"", meant},
		"<tool_call>\n" + written + "\n</tool_call>\n<tool_call>" + written + "</tool_call>\n":           {"", meant + " " + meant},
		`{"type":"function","name":"fs.read","parameters":{"path":"a"}}`:                                 {"", meant},
		`{"arguments":"{\"path\":\"a\"}","name":"fs__read"}`:                                             {"", meant},
		`<function=fs__read>{"path":"a"}</function>`:                                                     {"", meant},
		"<tool_call>\n<function=fs__read>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>": {"", meant},
		`<tool_call>{"name":"fs__read",oops</tool_call>`:                                                 {"", `fs.read{"name":"fs__read",oops`},
	} {
		for _, chunks := range chunkings(text) {
			f.turns = []turn{says(chunks...)}
			o := f.ask(llm.Request{Tools: tools("fs.read")})
			equal(t, encode(chunks), [2]string{strings.Join(o.pieces, ""), describeCalls(o.Message)}, want)
		}
	}
}

func TestProseStaysProse(t *testing.T) {
	const written = `{"name":"fs__read","arguments":{}}`
	eachProtocol(t, func(t *testing.T, f *fake) {
		for _, text := range []string{
			"You could send " + written,
			written + "\nis how a call looks.",
			`{"name":"other","arguments":{}}`,
			`<tool_call>{"name":"other","arguments":{}}</tool_call>`,
			`{"name":"fs__read","description":"Reads.","parameters":{}}`,
			`{"name":"fs__read"}`,
			"Like `<tool_call>" + written + "</tool_call>`.",
			"```go\nif a < b {\n}\n```",
			"{" + strings.Repeat(" ", 300) + "}",
		} {
			for _, chunks := range chunkings(text)[:2] {
				f.turns = []turn{says(chunks...)}
				o := f.ask(llm.Request{Tools: tools("fs.read")})
				equal(t, "reply", [2]string{o.text, describeCalls(o.Message)}, [2]string{text, ""})
			}
		}
		f.turns = []turn{says(written)}
		equal(t, "with no tools", f.ask(llm.Request{}).text, written)
		f.turns = []turn{{text: []string{written}, calls: []llm.ToolCall{call("a", "native", "{}")}}}
		equal(t, "beside a native call", describeCalls(f.ask(llm.Request{Tools: tools("fs.read")}).Message), "native{}")
	})
}

func TestOrdinaryTextIsNotDelayed(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		chunks := []string{"If", " a < b", " {", "\n", `{"name": "Ada"`, "}\n", "```go", "\n", "[x]", " <b>", " "}
		f.turns = []turn{says(chunks...)}
		equal(t, "pieces", f.ask(llm.Request{Tools: tools("fs.read")}).pieces, chunks)
	})
}

func TestAFiveMegabyteEventIsReadWhole(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		f.turns = []turn{says(strings.Repeat("x", 5<<20))}
		equal(t, "length", len(f.ask(llm.Request{}).text), 5<<20)
	})
}

func BenchmarkRelay20000Chunks(b *testing.B) {
	for _, kind := range []string{ollamaType, openaiType} {
		b.Run(kind, func(b *testing.B) {
			f := newFake(b, kind)
			f.turns = []turn{{raw: strings.Repeat(f.piece(object{"content": "word "}), 20000) + f.ending(turn{})}}
			router, req := f.pool.Router(f.opts), llm.Request{Messages: []*llm.Message{user("hi")}, Tools: tools("fs.read")}
			b.ReportAllocs()
			for b.Loop() {
				if _, err := router.Generate(b.Context(), req, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
