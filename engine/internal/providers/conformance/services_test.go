package conformance

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

// The services that speak Chat Completions, each with its own rules.

// also adds a rule to a dialect's.
func (d dialect) also(rule func(req node) string) dialect {
	check := d.check
	d.check = func(s *server, req node) string {
		if fault := check(s, req); fault != "" {
			return fault
		}
		return rule(req)
	}
	return d
}

func deepseek(kind string) dialect {
	d := completions()
	d.kind = kind
	return d.also(func(req node) string {
		for _, m := range req.at("messages").items() {
			if req.at("tools").exists() && m.at("role").text() == "assistant" && m.at("reasoning_content").text() == "" {
				return "The `reasoning_content` in the thinking mode must be passed back to the API."
			}
		}
		return ""
	})
}

func TestDeepSeekGetsTheThoughtOfEveryReply(t *testing.T) {
	s := newServer(t, deepseek("deepseek"))
	req := llm.Request{Tools: readTool(), Messages: []*llm.Message{user("one"), {Role: llm.Assistant, Content: "Another model's."}, user("two")}}
	o := s.ask(reply{thought: "hmm", text: []string{"Plain."}}, req)
	req.Messages = append(answered(t, req.Messages, o.Message), user("three"))
	s.ask(says("ok"), req)
	holds(t, s.body, `"content":"Plain.","reasoning_content":"hmm"`)

	gateway := newServer(t, deepseek("openai"))
	req.Think = "high"
	equal(t, "notices", gateway.mend(says("ok"), req).notices, "")
	gateway.ask(says("ok"), req)
	holds(t, gateway.body, `"reasoning_effort":"high"`)
}

func mistral() dialect {
	d := completions()
	d.kind = "mistral"
	stream := d.stream
	d.stream = func(s *server, req node, r reply) []string {
		events := stream(s, req, r)
		events[0] = data(`{"choices":[{"delta":{"content":[{"type":"thinking","thinking":[{"type":"text","text":%q}]}]}}]}`, r.thought)
		return events
	}
	return d.also(func(req node) string {
		for _, m := range req.at("messages").items() {
			if key := m.stranger("role content tool_calls tool_call_id"); key != "" {
				return "Extra inputs are not permitted: " + key
			}
		}
		return ""
	})
}

func TestMistralGetsItsThinkingBackAsContent(t *testing.T) {
	s := newServer(t, mistral())
	req := llm.Request{Tools: readTool(), Messages: []*llm.Message{user("one")}}
	req.Messages = answered(t, req.Messages, s.ask(reply{thought: "first", calls: []string{"fs__read"}}, req).Message)
	req.Messages = answered(t, req.Messages, s.ask(reply{thought: "second", text: []string{"Done."}}, req).Message)
	req.Messages = append(req.Messages, user("two"))
	s.ask(says("ok"), req)
	holds(t, s.body, `"content":[{"type":"thinking","thinking":[{"type":"text","text":"first"}],"closed":true}],"tool_calls"`,
		`"content":[{"type":"thinking","thinking":[{"type":"text","text":"second"}],"closed":true},{"type":"text","text":"Done."}]`)

	other := newServer(t, completions())
	other.ask(says("ok"), req)
	equal(t, "sent to another server", strings.Contains(other.body, "thinking"), false)
}

// studio is LM Studio with its model loaded at *window tokens, or not loaded at 0.
func studio(kind string, window *int) dialect {
	d := completions()
	d.kind = kind
	d.describe = func(path string) string {
		loaded := pick(*window > 0, fmt.Sprintf(`"state":"loaded","loaded_context_length":%d`, *window), `"state":"not-loaded"`)
		return map[string]string{
			"/v1/models":     `{"data":[{"id":"m","object":"model","owned_by":"organization_owner"}]}`,
			"/api/v0/models": `{"data":[{"id":"m","type":"llm","max_context_length":131072,` + loaded + `}]}`,
		}[path]
	}
	return d
}

func longThread() []*llm.Message {
	var thread []*llm.Message
	for i := range 8 {
		thread = append(thread, user(fmt.Sprint(i, strings.Repeat(" abc", 1000))), &llm.Message{Role: llm.Assistant, Content: "Noted."})
	}
	return append(thread, user("and now?"))
}

func TestLMStudiosWindowIsTheLoadedOne(t *testing.T) {
	for kind, path := range map[string]string{"lmstudio": "/v1/", "openai": ""} {
		s := newServer(t, studio(kind, new(4096)))
		s.opts.Backends[0].URL += path
		equal(t, kind, s.ask(says("ok"), llm.Request{}).Window, 4096)
	}
}

func TestLMStudiosEmptyStreamIsAnOverflowIfThePromptIsLong(t *testing.T) {
	window := 0
	d := studio("lmstudio", &window)
	stream := d.stream
	d.stream = func(s *server, req node, r reply) []string {
		window = 4096 // loaded on demand
		if len(s.body)/4 > window || len(r.text) == 0 {
			return nil
		}
		return stream(s, req, r)
	}
	s := newServer(t, d)
	_, err := s.try(says("ok"), llm.Request{Messages: longThread()})
	equal(t, "a long prompt overflows", errors.Is(err, llm.ErrOverflow), true)
	holds(t, fmt.Sprint(err), "4096")
	_, err = s.try(says(), llm.Request{})
	holds(t, fmt.Sprint(err), "broke off")
	equal(t, "trimmed", s.mend(says("ok"), llm.Request{Messages: longThread(), Shift: true}).Message.Content, "ok")
}

// groq counts the whole output limit against a minute's allowance.
func groq(allowance int) dialect {
	d := completions()
	d.kind = "groq"
	d.describe = func(path string) string {
		return pick(path == "/v1/models", `{"data":[{"id":"m","context_window":131072}]}`, "")
	}
	check := d.check
	d.check = func(s *server, req node) string {
		s.next.fail = failure{}
		requested := len(encode(req.at("messages").value))/4 + int(req.at("max_completion_tokens").number())
		if requested > allowance {
			s.next.fail = openaiFailure(413, "rate_limit_exceeded", fmt.Sprintf("Request too large for model `m` on tokens per minute (TPM): "+
				"Limit %d, Requested %d, please reduce your message size and try again.", allowance, requested))
			s.refusals = append(s.refusals, s.next.fail.reason)
		}
		return check(s, req)
	}
	return d
}

func TestGroqsAllowanceIsTheWindow(t *testing.T) {
	s := newServer(t, groq(6000))
	s.mend(says("ok"), llm.Request{MaxTokens: 32768})
	_, err := s.try(says("ok"), llm.Request{Messages: longThread()})
	equal(t, "is an overflow", errors.Is(err, llm.ErrOverflow), true)
	req := llm.Request{Messages: longThread(), MaxTokens: 32768, Shift: true}
	s.mend(says("ok"), req)
	equal(t, "window", s.ask(says("ok"), req).Window, 6000)
}

func TestToolsBeyondTheServersLimitAreLeftOutAndNamed(t *testing.T) {
	var offered []llm.Tool
	for _, set := range []struct {
		name  string
		count int
	}{{"fs", 17}, {"big", 113}, {"last", 17}} {
		for i := range set.count {
			offered = append(offered, tool(fmt.Sprint(set.name, ".t", i), `{"type":"object"}`))
		}
	}
	s := newServer(t, completions())
	holds(t, s.mend(says("ok"), llm.Request{Tools: offered}).notices, "at most 128 tools", "big.t111, big.t112, all of last")
	s.ask(says("ok"), llm.Request{Tools: offered})
	equal(t, "tools sent", len(decode(s.body).at("tools").items()), 128)

	s = newServer(t, responses())
	s.ask(says("ok"), llm.Request{Tools: offered})
	equal(t, "tools sent where there is no limit", len(decode(s.body).at("tools").items()), 147)
}

// toolsNeedResponses is a recent GPT on Azure, or behind a gateway that may lack the Responses API.
func toolsNeedResponses() dialect {
	return completions().also(func(req node) string {
		return pick(req.at("tools").exists() && req.at("reasoning_effort").text() != "none",
			"Function tools with reasoning_effort are not supported for m in /v1/chat/completions. "+
				"To use function tools, use /v1/responses or set reasoning_effort to 'none'.", "")
	})
}

func TestARefusalThatNamesTheResponsesAPIIsFollowed(t *testing.T) {
	first, second := newServer(t, toolsNeedResponses()), newServer(t, responses())
	first.opts.Backends[0].URL = gateway(t, first, second)
	second.next = says("ok")
	req := llm.Request{Tools: readTool(), Think: "high"}
	equal(t, "notices", first.mend(says("wrong"), req).notices, "")
	equal(t, "answer", first.ask(says("wrong"), req).Message.Content, "ok")
	holds(t, second.body, `"effort":"high"`, "fs__read")
}

func TestWithoutTheResponsesAPIToolsCostTheThought(t *testing.T) {
	s := newServer(t, toolsNeedResponses())
	s.missing = openaiFailure(404, "404", "Resource not found")
	holds(t, s.mend(says("ok"), llm.Request{Tools: readTool(), Think: "high"}).notices, "does not think while it has tools")
	s.ask(says("ok"), llm.Request{Think: "high"})
	holds(t, s.body, `"reasoning_effort":"high"`)
}

// gateway serves the chat paths of two servers at one address.
func gateway(t *testing.T, first, second *server) string {
	mux := http.NewServeMux()
	mux.Handle("/", first)
	mux.Handle(second.chatPath, second)
	both := httptest.NewServer(mux)
	t.Cleanup(both.Close)
	return both.URL
}

func TestAnAddressInTheVariableIsNotTakenForOpenAI(t *testing.T) {
	s := newServer(t, completions())
	t.Setenv("OPENAI_BASE_URL", s.URL)
	s.ask(says("{}"), llm.Request{Tools: readTool(), OutputSchema: []byte(`{"type":"object"}`)})
	equal(t, "a field beyond the common ones", decode(s.body).stranger("model tools messages stream stream_options"), "")
}

func TestOneRefusedImageDoesNotMakeAModelBlind(t *testing.T) {
	s := newServer(t, completions())
	s.veto = func(req node) string {
		return pick(strings.Contains(encode(req.value), "image/bmp"), "You uploaded an unsupported image. Please make sure your image has one of these formats", "")
	}
	look := func(kind string) llm.Request {
		return llm.Request{Messages: []*llm.Message{{Role: llm.User, Content: kind, Images: []llm.Image{{MIMEType: kind, Data: []byte(kind)}}}}}
	}
	_, _ = s.try(says("ok"), look("image/bmp")) // what becomes of this one is the router's affair
	s.ask(says("ok"), look("image/png"))
	holds(t, s.body, "data:image/png")
}
