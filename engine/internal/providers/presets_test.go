package providers

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

const usualKey = "sk-usual-0123456789"

// newPreset gives a user with no backend, and only a provider's usual variables.
func newPreset(t *testing.T, provider, model string, turns ...turn) *fake {
	f := newFake(t, openaiType, turns...)
	f.models[0].name, f.opts = model, Options{Model: provider + "/" + model}
	k, _ := kindOf(provider)
	t.Setenv(strings.ToUpper(strings.ReplaceAll(provider, ".", "_"))+"_BASE_URL", f.URL)
	t.Setenv(k.keyVariables[0], usualKey)
	if k.defaultURL() != f.URL {
		t.Fatalf("%s does not follow its variable", provider)
	}
	return f
}

func TestEachPresetNeedsOnlyItsKeyAndSpeaksItsDialect(t *testing.T) {
	for _, c := range []struct {
		provider, model string
		want            map[string]string
	}{
		{"openai", "gpt-4.1", map[string]string{"max_tokens": "50", "prompt_cache_key": "", "service_tier": `"priority"`}},
		{"openrouter", "anthropic/claude", map[string]string{"reasoning.effort": `"none"`, "reasoning_effort": "", "provider.sort": `"throughput"`, "service_tier": "",
			"messages": `[{"role":"user","content":[{"type":"text","text":"hi","cache_control":{"type":"ephemeral"}}]}]`}},
		{"deepseek", "deepseek-chat", map[string]string{"max_tokens": "50", "thinking.type": `"disabled"`, "reasoning_effort": "", "service_tier": ""}},
		{"mistral", "small", map[string]string{"max_tokens": "50", "max_completion_tokens": "", "stream_options": "", "service_tier": ""}},
		{"groq", "openai/gpt-oss-20b", map[string]string{"max_completion_tokens": "50", "prompt_cache_key": "", "service_tier": ""}},
		{"vllm", "m", map[string]string{"max_tokens": "50", "prompt_cache_key": ""}},
		{"llama.cpp", "m", map[string]string{"max_tokens": "50"}},
		{"lmstudio", "m", map[string]string{"max_tokens": "50"}},
	} {
		t.Run(c.provider, func(t *testing.T) {
			f := newPreset(t, c.provider, c.model, says("ok"))
			f.opts.Fast = true
			equal(t, "model", f.ask(llm.Request{MaxTokens: 50, Think: "off"}).Model, c.provider+"/"+c.model)
			equal(t, "key", f.last().header.Get("Authorization"), "Bearer "+usualKey)
			for path, want := range c.want {
				equal(t, path, f.last().field(strings.Split(path, ".")...), want)
			}
			// As a chain's macros pass it on.
			equal(t, "model", f.ask(llm.Request{Providers: []string{c.provider}, Models: []string{c.model}}).Model, c.provider+"/"+c.model)
		})
	}
}

func TestAMissingKeyNamesItsVariableAndSendsNothing(t *testing.T) {
	f := newPreset(t, "groq", "m", says("ok"))
	t.Setenv("GROQ_API_KEY", " ")
	failsWith(t, f.try(llm.Request{}).err, "GROQ_API_KEY is not set", "--api-key -")
	f.opts.Backends = []Backend{{Name: "groq", Type: "groq"}}
	failsWith(t, f.try(llm.Request{}).err, "GROQ_API_KEY is not set", "--api-key -")
	equal(t, "connections", f.connections.Load(), 0)
}

func TestAFoundKeyIsOfferedButNeverChosen(t *testing.T) {
	f := newPreset(t, "groq", "m", says("ok"))
	for _, f.opts = range []Options{{}, {Model: "m"}, {Provider: "groq"}} {
		failsWith(t, f.try(llm.Request{}).err)
	}
	equal(t, "connections", f.connections.Load(), 0)
	models, err := f.pool.Router(Options{}).Models(t.Context())
	equal(t, "list", fmt.Sprint(models, err), "[{groq m 131072 true false true}] <nil>")
}

func TestTheUsualKeyGoesToNoOtherAddress(t *testing.T) {
	newPreset(t, "openai", "m")
	other := newFake(t, openaiType, says("ok"))
	other.ask(llm.Request{})
	equal(t, "key", other.last().header.Get("Authorization"), "")
}

func TestAProvidersRefusalComesWithItsFixAndWithoutTheKey(t *testing.T) {
	for want, answer := range map[string]turn{
		"bad key [secret:api_key] (HTTP 401)\nCheck the key in DEEPSEEK_API_KEY": fails(401, "bad key "+usualKey),
		"Insufficient Balance (HTTP 402)\nAdd credit":                            fails(402, "Insufficient Balance"),
		"Model Not Exist (HTTP 400)\n`catena model list`":                        fails(400, "Model Not Exist"),
		"revoked: [secret:api_key]":                                              {raw: `data: {"error":"revoked: ` + usualKey + `"}` + "\n\n"},
	} {
		failsWith(t, newPreset(t, "deepseek", "m", answer).try(llm.Request{}).err, want)
	}
}

func TestMistralsThinkingPartsAreThought(t *testing.T) {
	f := newPreset(t, "mistral", "m", turn{raw: `data: {"choices":[{"delta":{"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"a"}]}}]}

data: {"choices":[{"delta":{"content":"b"},"finish_reason":"stop"}]}

`})
	got := f.ask(llm.Request{Think: "low"})
	equal(t, "reply", got.thought+"|"+got.text, "hm|ab")
	equal(t, "effort", f.last().field("reasoning_effort"), `"low"`)
	first := f.last().field("prompt_cache_key")
	f.ask(llm.Request{Messages: []*llm.Message{user("hi"), got.Message, user("more")}})
	equal(t, "cache key", f.last().field("prompt_cache_key"), cmp.Or(first, "one"))
}

// withResponses puts a server in front, under OpenAI's name, that streams these events from /responses.
func withResponses(t *testing.T, f *fake, events ...string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/responses" {
			f.ServeHTTP(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		answer := f.take(sent{body: string(body)})
		answer.raw = "data: " + strings.Join(events, "\n\ndata: ") + "\n\n"
		f.play(w, r, answer)
	}))
	t.Cleanup(server.Close)
	poseAsOpenAI(t, f, server)
}

// poseAsOpenAI gives a server OpenAI's name. Every connection still goes to loopback.
func poseAsOpenAI(t *testing.T, f *fake, server *httptest.Server) {
	t.Setenv("OPENAI_BASE_URL", "http://api.openai.com/v1")
	f.connectOnlyTo(server)
}

func TestEncryptedReasoningGoesBackOnlyToItsModel(t *testing.T) {
	f := newPreset(t, "openai", "gpt-5", turn{})
	withResponses(t, f,
		`{"type":"response.reasoning_summary_text.delta","delta":"One."}`,
		`{"type":"response.reasoning_summary_part.added"}`,
		`{"type":"response.reasoning_summary_text.delta","delta":"Two."}`,
		`{"type":"response.output_item.done","item":{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"sealed"}}`,
		`{"type":"response.output_item.done","item":{"type":"function_call","id":"fc_1","call_id":"c1","name":"fs__read","arguments":"{}"}}`,
		`{"type":"response.completed","response":{"error":null,"incomplete_details":null,"usage":{"input_tokens":9,"output_tokens":4,"input_tokens_details":{"cached_tokens":6}}}}`)
	f.judge = func(s sent) turn {
		if s.field("temperature") != "" {
			return fails(400, "Unsupported parameter: 'temperature' is not supported with this model.")
		}
		return turn{}
	}
	got := f.ask(llm.Request{Tools: tools("fs.read"), Temperature: new(0.2), MaxTokens: 5, OutputSchema: json.RawMessage(`{"type":"object"}`)})
	equal(t, "reply", got.thought+describeCalls(got.Message), "One.\n\nTwo.fs.read{}")
	equal(t, "usage", got.Usage, llm.Usage{Input: 9, Output: 4, CacheRead: 6, USD: llm.USD(0.0000445)})
	holds(t, f.last().body, `"store":false`, `"include":["reasoning.encrypted_content"]`, `"max_output_tokens":16`, `"prompt_cache_key":"`,
		`"text":{"format":{"type":"json_schema","name":"output","schema":{"type":"object"},"strict":false}}`)

	history := []*llm.Message{user("hi"), got.Message, result("c1", "")}
	const start, rest = `[{"type":"message","role":"user","content":"hi"},`,
		`{"type":"function_call","call_id":"c1","name":"fs__read","arguments":"{}"},{"type":"function_call_output","call_id":"c1","output":""}]`
	f.ask(llm.Request{Messages: history})
	equal(t, "input", f.last().field("input"), start+`{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"sealed"},`+rest)
	f.ask(llm.Request{Messages: history, Models: []string{"o3"}})
	equal(t, "another model's input", f.last().field("input"), start+rest)
}

func TestAResponseThatDoesNotCompleteIsNoAnswer(t *testing.T) {
	for last, want := range map[string]string{
		`{"type":"response.in_progress"}`: "broke off",
		`{"type":"response.failed","response":{"error":{"code":"insufficient_quota","message":"Spent."}}}`: "Spent.\nAdd credit",
		`{"type":"error","code":"server_error","message":"Sorry."}`:                                        "Sorry.",
	} {
		f := newPreset(t, "openai", "gpt-5", turn{})
		withResponses(t, f, `{"type":"response.output_text.delta","delta":"Half"}`, last)
		failsWith(t, f.try(llm.Request{}).err, want)
	}
}

func TestAGatewayWithoutResponsesGetsChatCompletions(t *testing.T) {
	f := newPreset(t, "openai", "gpt-5", says("ok"))
	poseAsOpenAI(t, f, f.Server)
	equal(t, "text", f.ask(llm.Request{}).text, "ok")
}
