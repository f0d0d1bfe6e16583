package providers

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

// deltas is a stream of these deltas, as a server wrote them.
func deltas(each ...string) turn {
	var stream strings.Builder
	for _, delta := range each {
		stream.WriteString(": PROCESSING\n\n" + `data: {"choices":[{"delta":` + delta + `}],"error":null}` + "\r\n\r\n")
	}
	return turn{raw: stream.String() + event(object{"choices": []object{{"finish_reason": "stop"}}}) + done}
}

// poseAs gives the fake another host's name. Every connection still goes to loopback.
func (f *fake) poseAs(host string) {
	f.opts.Backends[0].URL = "http://" + host + "/v1"
	f.connectOnlyTo(f.Server)
}

func (f *fake) connectOnlyTo(server *httptest.Server) {
	f.pool.transport.Proxy = nil
	f.pool.transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}
}

func TestStreamedCallsAreToldApart(t *testing.T) {
	piece := func(fields, name, arguments string) string {
		return `{"tool_calls":[{` + fields + `"function":` + encode(object{"name": name, "arguments": arguments}) + `}]}`
	}
	const head, tail1, tail2 = `{"n":`, `1}`, `2}`
	for name, pieces := range map[string][]string{
		"both index 0":  {piece(`"index":0,"id":"x",`, "a", head), piece(`"index":0,`, "", tail1), piece(`"index":0,"id":"y",`, "a", head), piece(`"index":0,`, "", tail2)},
		"no index":      {piece(`"id":"x",`, "a", head), piece("", "", tail1), piece(`"id":"y",`, "a", head), piece(`"id":"",`, "", tail2)},
		"interleaved":   {piece(`"index":0,`, "a", head), piece(`"index":1,`, "a", head), piece(`"index":0,`, "", tail1), piece(`"index":1,`, "", tail2)},
		"all repeated":  {piece(`"id":"x",`, "a", head), piece(`"id":"x",`, "a", tail1), piece(`"id":"y",`, "a", head+tail2)},
		"nothing given": {piece("", "a", head+tail1), piece("", "a", head+tail2)},
		"objects":       {`{"tool_calls":[{"function":{"name":"a","arguments":{"n":1}}},{"index":1,"id":"y","function":{"name":"a","arguments":{"n":2}}}]}`},
	} {
		message := newFake(t, openaiType, deltas(pieces...)).ask(llm.Request{}).Message
		equal(t, name, describeCalls(message), `a{"n":1} a{"n":2}`)
	}
}

func TestOtherWaysToEnd(t *testing.T) {
	f := newFake(t, openaiType, turn{text: []string{"x"}, finish: "MALFORMED_FUNCTION_CALL"})
	failsWith(t, f.try(llm.Request{}).err, "malformed_function_call")
	f.turns = []turn{{finish: "content_filter"}}
	equal(t, "stop", f.ask(llm.Request{}).Stop, llm.StopRefusal)
	f.turns = []turn{{text: []string{"x"}, raw: "data: nonsense\n\n" + done}}
	failsWith(t, f.try(llm.Request{}).err, "cannot be read")
	f.turns = []turn{{text: []string{"x"}, raw: event(object{"choices": []object{{"finish_reason": "stop"}}})}}
	equal(t, "a finish with no [DONE]", f.ask(llm.Request{}).text, "x")
	f.turns = []turn{{status: 200, header: http.Header{"Content-Type": {"application/json"}}, body: `{"choices":[{"message":{"content":"whole"},"finish_reason":"stop"}]}`}}
	equal(t, "a server that does not stream", f.ask(llm.Request{}).text, "whole")
}

func TestRejectedParametersAreRemembered(t *testing.T) {
	f := newFake(t, openaiType, says("ok"))
	f.ask(llm.Request{})
	equal(t, "unset", f.last().field("max_tokens")+f.last().field("temperature")+f.last().field("reasoning_effort"), "")
	req := llm.Request{MaxTokens: 100, Temperature: new(0.0), Think: "low"}
	f.ask(req)
	holds(t, f.last().body, `"temperature":0`, `"max_tokens":100`)

	f.judge = func(got sent) turn {
		for _, field := range []string{"max_tokens", "temperature", "reasoning_effort"} {
			if got.field(field) != "" {
				return fails(400, "Unsupported parameter: '"+field+"' is not supported with this model.")
			}
		}
		if got.field("max_completion_tokens") == "32768" {
			return fails(400, "max_tokens is too large: 32768. This model supports at most 16384 completion tokens")
		}
		return turn{}
	}
	holds(t, strings.Join(f.ask(req).notices, " "), "temperature", "thinking level low")
	asked := len(f.requests())
	f.ask(req)
	equal(t, "requests", len(f.requests())-asked, 1)
	equal(t, "limit", f.last().field("max_completion_tokens"), "100")
	f.ask(llm.Request{MaxTokens: 32768})
	equal(t, "a limit too large", f.last().field("max_completion_tokens"), "")
}

func TestOutputLimitIsSpeltForTheHost(t *testing.T) {
	for host, field := range map[string]string{"api.openai.com": "max_completion_tokens", "api.mistral.ai": "max_tokens"} {
		f := newFake(t, openaiType, says("ok"))
		f.poseAs(host)
		f.ask(llm.Request{MaxTokens: 100})
		equal(t, host, f.last().field(field), "100")

		f.judge = func(got sent) turn {
			if got.field(field) != "" {
				return turn{status: 422, body: `{"message":{"detail":[{"type":"extra_forbidden","loc":["body","` + field + `"]}]}}`}
			}
			return turn{}
		}
		f.ask(llm.Request{MaxTokens: 100})
		holds(t, f.last().body, `_tokens":100`)

		f.opts.DefaultModel, f.opts.Provider = "", "box"
		failsWith(t, f.try(llm.Request{}).err, "never picked unasked")
	}
}

func TestMistralGetsItsIDsAndTurns(t *testing.T) {
	f := newFake(t, openaiType, says("ok"))
	f.poseAs("api.mistral.ai")
	step := []*llm.Message{user("go"), calling(call("call_0", "fs.read", "{}")), result("call_0", "x")}
	f.ask(llm.Request{Messages: append(step, step...)})
	got := f.last()
	checkPairs(t, got)
	equal(t, "roles", got.roles(), "user assistant tool assistant user assistant tool")
	equal(t, "ids of nine characters", len(regexp.MustCompile(`id":"[a-zA-Z0-9]{9}"`).FindAllString(got.body, -1)), 4)
}

func TestReasoningGoesBackTheWayItCame(t *testing.T) {
	const aCall = `{"tool_calls":[{"id":"a","function":{"name":"x","arguments":"{}"}}]}`
	for want, stream := range map[string]turn{
		`"reasoning_content":"hmm"`: deltas(`{"reasoning_content":"hm"}`, `{"reasoning_content":"m","reasoning":"m"}`, aCall),
		`"reasoning":"hmm"`:         deltas(`{"reasoning":"hmm"}`, aCall),
		`"reasoning_details":[{"type":"reasoning.text","text":"hmm","signature":"s"},{"type":"reasoning.encrypted","data":"d"}]`: deltas(
			`{"reasoning_details":[{"type":"reasoning.text","text":"hm"}]}`,
			`{"reasoning_details":[{"type":"reasoning.text","text":"m","signature":"s"},{"type":"reasoning.encrypted","data":"d"}]}`, aCall),
	} {
		f := newFake(t, openaiType, stream)
		o := f.ask(llm.Request{})
		equal(t, "thought and text", [2]string{o.thought, o.text}, [2]string{"hmm", ""})
		next := llm.Request{Messages: []*llm.Message{user("go"), o.Message, result("a", "x")}}
		f.ask(next)
		holds(t, f.last().body, want)
		equal(t, "reasoning fields", strings.Count(f.last().body, `"reasoning":`)+strings.Count(f.last().body, `"reasoning_`), 1)

		other := newFake(t, openaiType, says("ok"))
		other.ask(next)
		equal(t, "sent to another server", strings.Contains(other.last().body, "reasoning"), false)
		other.poseAs("api.deepseek.com")
		other.ask(next)
		holds(t, other.last().body, `"reasoning_content":"hmm"}`)
	}
}

func TestImagesOfAResultFollowInAUserMessage(t *testing.T) {
	f := newFake(t, openaiType, says("ok"))
	shot := result("a", "taken")
	shot.Images = []llm.Image{{MIMEType: "image/png", Data: []byte("png")}}
	f.ask(llm.Request{Messages: []*llm.Message{user("go"), calling(call("a", "x", "{}"), call("b", "x", "{}")), shot, result("b", "")}})
	equal(t, "roles", f.last().roles(), "user assistant tool tool user")
	holds(t, string(f.last().Messages[4].Content), "data:image/png;base64,cG5n")
}
