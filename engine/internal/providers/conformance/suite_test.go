package conformance

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func TestAReplyStreamsWithItsThoughtCallsAndCounts(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		o := s.ask(reply{thought: "hmm", text: []string{"Let me ", "see."}, calls: []string{"fs__read", "fs__read"}}, llm.Request{Tools: readTool(), Think: "high"})
		equal(t, "pieces", strings.Join(o.pieces, "|"), "Let me |see.")
		equal(t, "streamed thought", o.thought, "hmm")
		equal(t, "message", o.Message.Thinking+" "+o.Message.Content, "hmm Let me see.")
		equal(t, "tokens", [2]int{o.Usage.Input, o.Usage.Output}, [2]int{110, 7})
		if s.kind != "ollama" {
			equal(t, "cached tokens", o.Usage.CacheRead, 80)
		}
		calls := o.Message.CallTools
		if len(calls) != 2 || calls[0].ID == calls[1].ID {
			t.Fatalf("calls: %+v", calls)
		}
		equal(t, "call", calls[1].Function, llm.Function{Name: "fs.read", Arguments: `{"path":"a"}`})
	})
}

func TestAnUnfinishedReplyRunsNothing(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		o := s.ask(reply{calls: []string{"fs__read"}, atLimit: true}, llm.Request{Tools: readTool()})
		equal(t, "stop", o.Stop, llm.StopLength)
		equal(t, "calls", len(o.Message.CallTools), 0)
		_, err := s.try(reply{cut: true}, llm.Request{})
		holds(t, fmt.Sprint(err), "broke off")
		_, err = s.try(reply{raw: pick(s.kind == "ollama", s.refuse("it melted")+"\n", data("%s", s.refuse("it melted")))}, llm.Request{})
		holds(t, fmt.Sprint(err), "it melted")
	})
}

func TestModelsAreListedWithTheirWindows(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		t.Setenv("OLLAMA_HOST", "http://127.0.0.1:0")
		models, err := s.pool.Router(s.opts).Models(t.Context())
		var listed []string
		for _, m := range models {
			if m.Provider == "box" {
				listed = append(listed, fmt.Sprint(m.Name, " ", m.Window))
			}
		}
		equal(t, "models", fmt.Sprint(listed, err), "["+s.model+" 30000] <nil>")
		equal(t, "a reply's window", s.ask(says("ok"), llm.Request{}).Window, 30000)
	})
}

func TestImagesArriveFromUsersAndTools(t *testing.T) {
	for _, d := range append(dialects(), geminiModel("gemini-2.5-flash")) {
		t.Run(d.kind, func(t *testing.T) {
			s := newServer(t, d)
			s.ask(says("ok"), llm.Request{Tools: readTool(), Messages: []*llm.Message{
				{Role: llm.User, Images: []llm.Image{{MIMEType: "image/png", Data: []byte("from user")}, {MIMEType: "image/svg+xml", Data: []byte("<svg/>")}}},
				{Role: llm.Assistant, CallTools: []llm.ToolCall{{ID: "a", Function: llm.Function{Name: "fs.read"}}, {ID: "b", Function: llm.Function{Name: "fs.read"}}}},
				{Role: llm.ToolRole, ToolCallID: "a", Images: []llm.Image{{MIMEType: "image/png", Data: []byte("from tool")}}},
				{Role: llm.ToolRole, ToolCallID: "b"},
			}})
			holds(t, s.body, base64.StdEncoding.EncodeToString([]byte("from user")), base64.StdEncoding.EncodeToString([]byte("from tool")))
		})
	}
}

func TestTypedOutputKeepsItsOrderAndLimits(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		s.ask(says("{}"), llm.Request{OutputSchema: []byte(`{"type":"object","properties":{"why":{"type":"string"},"score":{"type":"integer","maximum":77}}}`)})
		holds(t, s.body, `"properties":{"why":{"type":"string"},"score":{"type":"integer"`, "77")
	})
}

func TestAnUntidyHistoryIsAccepted(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		s.ask(says("ok"), llm.Request{System: "Be brief.", Tools: readTool(), Messages: []*llm.Message{
			{Role: llm.Assistant, Content: "Hello."}, {Role: llm.System, Content: "A summary."}, user("one"), user("two"),
			{Role: llm.Assistant, Content: "\n", Thinking: "unsigned", CallTools: []llm.ToolCall{{ID: "a.b:0", Function: llm.Function{Name: "fs.read", Arguments: "{oops"}}}},
			user("three"), {Role: llm.Assistant, Content: "Well."},
		}})
		holds(t, s.body, `Be brief.\n\nA summary.`, `one\n\ntwo`, "three", "interrupted")
		equal(t, "a temperature is sent unasked", strings.Contains(s.body, "temperature"), false)
	})
}

func TestFailuresGiveTheReasonAndTheFix(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		_, err := s.try(reply{fail: s.quota}, llm.Request{})
		holds(t, fmt.Sprint(err), s.quota.reason, "Add credit")
		_, err = s.try(reply{fail: s.overflow}, llm.Request{})
		holds(t, fmt.Sprint(err), s.overflow.reason, "Start a new session")
		equal(t, "is an overflow", errors.Is(err, llm.ErrOverflow), true)
		s.opts.DefaultModel = "box/nope"
		_, err = s.try(says("ok"), llm.Request{})
		holds(t, fmt.Sprint(err), s.missing.reason, "catena model list")
		s.opts.Backends[0].APIKey = func() (string, error) { return "wrong-key-123", nil }
		_, err = s.try(says("ok"), llm.Request{})
		holds(t, fmt.Sprint(err), s.wrongKey.reason, "--api-key")
	})
}

func TestOddToolSchemasAreAdaptedAndABrokenOneCostsOnlyItself(t *testing.T) {
	each(t, func(t *testing.T, s *server) {
		offered := []llm.Tool{tool("x.broken", `{"type":`), tool("x.scalar", `{"type":"string"}`)}
		for i, schema := range []string{
			``, `true`, `{}`, `null`,
			`{"$ref":"#/$defs/a","$defs":{"a":{"properties":{"behind_ref":{"$ref":"#/$defs/b"}}},"b":{"enum":["deep_value"]}}}`,
			`{"properties":{"tree":{"type":"array","items":{"$ref":"#"}},"far":{"$ref":"other.json"}},"additionalProperties":false}`,
			`{"oneOf":[{"properties":{"left_arm":{"const":1}}},{"properties":{"right_arm":{"oneOf":[{"const":"inner_choice"},true]}}}]}`,
			`{"properties":{"a":{"type":["array","null"]},"b":{"type":"array"},"c":true,"d":{"items":[{"type":"string"}],"required":true,"description":3}}}`,
		} {
			offered = append(offered, tool(fmt.Sprint("x.t", i), schema))
		}
		holds(t, s.ask(says("ok"), llm.Request{Tools: offered}).notices, "x.broken is left out", "x.scalar is left out")
		equal(t, "tools sent", strings.Count(s.body, `"x__`), len(offered)-2)
		holds(t, s.body, "behind_ref", "deep_value", "left_arm", "right_arm", "inner_choice")
	})
}

func TestAThreadMovesBetweenAnyTwoProviders(t *testing.T) {
	all := append(dialects(), claude("claude-haiku-4-5", "enabled", "disabled"))
	for _, from := range all {
		for _, to := range all {
			t.Run(from.kind+" to "+to.kind, func(t *testing.T) {
				first, second := newServer(t, from), newServer(t, to)
				req := llm.Request{Messages: []*llm.Message{user("go")}, Tools: readTool(), Think: "high"}
				for _, s := range []*server{first, second, first, second} {
					o := s.ask(reply{thought: "hmm", text: []string{"Looking."}, calls: []string{"fs__read", "fs__read"}}, req)
					for _, m := range req.Messages {
						holds(t, s.body, m.Content)
					}
					req.Messages = answered(t, req.Messages, o.Message)
				}
				for _, s := range []*server{first, second} {
					if len(s.signed) > 0 {
						holds(t, s.body, s.kind+"-signed-0")
					}
				}
			})
		}
	}
}
