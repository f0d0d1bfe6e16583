package providers

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func TestWindow(t *testing.T) {
	for _, c := range []struct {
		kind                      string
		reported, set, flag, want int
	}{
		{openaiType, 0, 0, 0, 32768},
		{openaiType, 200000, 0, 0, 200000},
		{openaiType, 200000, 9000, 0, 9000},
		{openaiType, 200000, 9000, 300000, 300000},
		{ollamaType, 0, 0, 0, 32768},
		{ollamaType, 131072, 0, 0, 32768},
		{ollamaType, 8192, 0, 0, 8192},
		{ollamaType, 131072, 65536, 0, 65536},
		{ollamaType, 8192, 0, 65536, 8192},
	} {
		f := newFake(t, c.kind, says("ok"))
		f.models[0].window, f.opts.Context, f.opts.Contexts = c.reported, c.flag, map[string]int{"box/m": c.set}
		equal(t, fmt.Sprint(c), f.ask(llm.Request{TokenLimit: 1 << 20}).Window, c.want)
		equal(t, "narrowed", f.ask(llm.Request{TokenLimit: 500}).Window, 500)
		if c.kind == ollamaType {
			got := f.last()
			equal(t, "num_ctx, which token_limit must not move", got.field("options"), fmt.Sprintf(`{"num_ctx":%d}`, c.want))
			equal(t, "truncate and shift", got.field("truncate")+got.field("shift"), "falsefalse")
		}
	}
}

func TestOverflow(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		overflows := func(req llm.Request) {
			t.Helper()
			req.Retry = attempts(3)
			o := f.try(req)
			failsWith(t, o.err, "catena model set-context m")
			equal(t, "is ErrOverflow", errors.Is(o.err, llm.ErrOverflow), true)
			equal(t, "retries", o.retries, nil)
		}
		overflows(llm.Request{TokenLimit: 1000, Messages: []*llm.Message{user(filler(600)), assistant(filler(600)), user("go")}})
		overflows(llm.Request{TokenLimit: 1000, Shift: true, Messages: []*llm.Message{user(filler(1001))}})
		overflows(llm.Request{TokenLimit: 1000, Tools: []llm.Tool{{Name: "a.b", Description: filler(1001)}}})
		equal(t, "requests", len(f.requests()), 0)
		for _, reason := range []string{"the input length exceeds the context length", "This model's maximum context length is 8192 tokens"} {
			f.turns = []turn{fails(400, reason)}
			overflows(llm.Request{Shift: true})
		}
	})
}

func TestShiftTrimsFurtherWhenTheServerCountsMore(t *testing.T) {
	f := newFake(t, ollamaType, fails(400, "the input length exceeds the context length"), says("ok"))
	f.ask(llm.Request{Shift: true, Messages: []*llm.Message{user(filler(600)), assistant("a"), user("go")}})
	equal(t, "roles", f.last().roles(), "system user")
	holds(t, f.last().body, gapNote)
}

func TestShiftKeepsTheTaskThePairsAndASteadyStart(t *testing.T) {
	for _, stepsPerTurn := range []int{3, 1000} {
		f := newFake(t, openaiType, says("ok"))
		f.models[0].window = 8192
		random := rand.New(rand.NewPCG(1, 2))
		var history []*llm.Message
		var task, previous string
		moves := 0
		for step := range 200 {
			if step%stepsPerTurn == 0 {
				task = fmt.Sprintf("task %d.", step)
				history = append(history, user(task))
			}
			id := fmt.Sprint("c", step)
			history = append(history, calling(call(id, "fs.read", "{}")), result(id, filler(random.IntN(200))))
			f.ask(llm.Request{System: "rules", Messages: history, Shift: true, MaxTokens: 32768})
			got := f.last()
			checkPairs(t, got)
			holds(t, got.body, task, `"`+id+`"`)
			equal(t, "start", got.roles()[:11], "system user")
			equal(t, "an output limit beyond the window", got.field("max_tokens"), "")
			if tokens := strings.Count(got.body, "abc "); tokens > 6144 || step > 80 && tokens < 3500 {
				t.Fatalf("step %d: sent %d tokens", step, tokens)
			}
			messages := strings.TrimSuffix(got.field("messages"), "]")
			if !strings.HasPrefix(messages, previous) {
				moves++
			}
			previous = messages
		}
		if moves > 12 {
			t.Errorf("the start of the prompt moved %d times in 200 requests", moves)
		}
	}
}

func checkPairs(t *testing.T, got sent) {
	t.Helper()
	var open []string
	seen := map[string]bool{"": true}
	for _, m := range append(got.Messages, sentMessage{}) {
		if m.Role == "tool" && len(open) > 0 && open[0] == m.ToolCallID {
			open = open[1:]
			continue
		}
		if m.Role == "tool" || len(open) > 0 {
			t.Fatalf("calls and results do not pair: %s", got.body)
		}
		for _, c := range m.ToolCalls {
			if seen[c.ID] {
				t.Fatalf("the id %q is empty or repeated", c.ID)
			}
			open, seen[c.ID] = append(open, c.ID), true
		}
	}
}

func TestEveryCallHasOneResult(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		history := []*llm.Message{
			result("gone", "orphan"), user("go"),
			calling(call("a", "fs.read", "{}"), call("b", "fs.read", `{"path": oops`)), result("b", "B"), result("b", "twice"),
			calling(call("a", "fs.read", ""), call("", "fs.read", "[]")), user("stop"), result("a", "A2"), result("", "C"),
			calling(call("a", "fs.read", "{}")),
		}
		before := encode(history)
		f.ask(llm.Request{Messages: history})
		got := f.last()
		checkPairs(t, got)
		var texts []string
		for _, m := range got.Messages {
			texts = append(texts, m.text())
			for _, c := range m.ToolCalls {
				equal(t, "arguments", strings.Trim(string(c.Function.Arguments), `"`), "{}")
			}
		}
		lost := llm.InterruptedResult(llm.ToolCall{}).Content
		equal(t, "texts", texts, []string{"go", "", lost, "B", "", "A2", "C", "stop", "", lost})
		equal(t, "the caller's history", encode(history), before)
		f.ask(llm.Request{Messages: history})
		equal(t, "the same request again", f.last().body, got.body)
	})
}

func TestOneSystemMessageAndAlternatingRoles(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		f.ask(llm.Request{System: "rules", Messages: []*llm.Message{
			user("one"), {Role: llm.System, Content: "summary"}, assistant(""), user("two"),
			assistant("so"), calling(call("a", "fs.read", "{}")), result("a", ""),
		}})
		got := f.last()
		equal(t, "roles", got.roles(), "system user assistant tool")
		equal(t, "texts", []string{got.Messages[0].text(), got.Messages[1].text(), got.Messages[2].text()}, []string{"rules\n\nsummary", "one\n\ntwo", "so"})
	})
}

func TestToolNamesAreSafeAndComeBack(t *testing.T) {
	names := []string{"fs.read", "x.a/b", "x.a_b", "x.a.b", "a__b.c", "a.b__c", "a_.b", "a._b", "é.ü",
		"x." + strings.Repeat("n", 80), "x." + strings.Repeat("n", 81), "x." + strings.Repeat("n", 62)}
	eachProtocol(t, func(t *testing.T, f *fake) {
		f.ask(llm.Request{Tools: tools(names...)})
		var calls []llm.ToolCall
		for _, tool := range f.last().Tools {
			equal(t, tool.Function.Name+" is safe", regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`).MatchString(tool.Function.Name), true)
			calls = append(calls, call("", tool.Function.Name, "{}"))
		}
		equal(t, "a usual name", calls[0].Function.Name, "fs__read")
		f.turns = []turn{{calls: append(calls, call("", "made__up", "{}"))}}
		o := f.ask(llm.Request{Tools: tools(append([]string{"other.first"}, names...)...)})
		equal(t, "calls", describeCalls(o.Message), strings.Join(names, "{} ")+"{} made__up{}")
	})
}

func TestAModelGetsOnlyWhatItCanTake(t *testing.T) {
	picture := &llm.Message{Role: llm.User, Content: "look", Images: []llm.Image{{MIMEType: "image/png", Data: []byte("png")}}}
	req := llm.Request{Messages: []*llm.Message{picture}, Tools: tools("fs.read"), Think: "high"}
	eachProtocol(t, func(t *testing.T, f *fake) {
		f.ask(req)
		holds(t, f.last().body, "cG5n", "fs__read", map[string]string{ollamaType: `"think":true`, openaiType: `"reasoning_effort":"high"`}[f.kind])

		f = newFake(t, f.kind, says("ok"))
		f.models[0].capabilities = []string{"completion"}
		f.judge = func(got sent) turn {
			switch {
			case len(got.Tools) > 0:
				return fails(400, "m does not support tools")
			case got.field("think")+got.field("reasoning_effort") != "":
				return fails(400, `"m" does not support thinking`)
			case strings.Contains(got.body, "cG5n"):
				return fails(500, "image input is not supported")
			}
			return turn{}
		}
		holds(t, strings.Join(f.ask(req).notices, "\n"), "cannot call tools", "cannot see images")
		holds(t, f.last().Messages[0].text(), "look", "An image was attached")
		asked := len(f.requests())
		equal(t, "later notices", f.ask(req).notices, nil)
		equal(t, "later requests", len(f.requests())-asked, 1)
	})
}

func TestOutputSchemaConstrainsAReplyWithoutTools(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		const schema = `{"type":"integer"}`
		asked := func() string {
			return f.last().field("format") + f.last().field("response_format", "json_schema", "schema")
		}
		f.ask(llm.Request{OutputSchema: json.RawMessage(schema)})
		equal(t, "schema", asked(), schema)
		f.ask(llm.Request{OutputSchema: json.RawMessage(schema), Tools: tools("fs.read")})
		equal(t, "schema beside tools", asked(), "")
	})
}
