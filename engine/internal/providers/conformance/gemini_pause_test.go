package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

// pausingGemini pauses after each piece of text but the last, and goes on for the same request with its token.
func pausingGemini() dialect {
	d := gemini()
	plain := d.check
	d.check = func(s *server, req node) string {
		token := req.at("continuationToken").text()
		return plain(s, req) + pick(token != "" && s.signed[token] != encode(req.at("contents").value), "Invalid continuation token", "")
	}
	sent := 0
	d.stream = func(s *server, req node, r reply) []string {
		if !req.at("continuationToken").exists() {
			sent = 0
		}
		sent++
		if sent >= len(r.text) {
			return geminiStream(s, req, reply{text: r.text[sent-1:], calls: r.calls})
		}
		return []string{data(`{"candidates":[{"content":{"parts":[{"text":%q}]},"finishReason":"CONTINUATION","continuationToken":%q}],`+
			`"usageMetadata":{"promptTokenCount":%d,"thoughtsTokenCount":500}}`,
			r.text[sent-1], s.sign(encode(req.at("contents").value)), 100*sent)}
	}
	return d
}

func TestAReplyThatGeminiPausesIsFollowedToItsEnd(t *testing.T) {
	s := newServer(t, pausingGemini())
	long := reply{text: []string{"One, ", "two, ", "three."}, calls: []string{"fs__read"}}
	o := s.ask(long, llm.Request{Tools: readTool()})
	equal(t, "streamed", strings.Join(o.pieces, "|"), "One, |two, |three.")
	equal(t, "stop and calls", fmt.Sprint(o.Stop, len(o.Message.CallTools)), "1")
	equal(t, "tokens", [2]int{o.Usage.Input, o.Usage.Output}, [2]int{100, 1007})

	o = s.ask(long, llm.Request{MaxTokens: 1000})
	equal(t, "at the task's own limit", o.Message.Content+string(o.Stop), "One, two, "+string(llm.StopLength))
}

func TestAPauseThatLeadsNowhereIsAnEndAtTheLimit(t *testing.T) {
	s := newServer(t, gemini())
	for _, token := range []string{"", "same"} {
		stuck := reply{raw: data(`{"candidates":[{"finishReason":"CONTINUATION","continuationToken":%q}]}`, token)}
		equal(t, "stop", s.ask(stuck, llm.Request{}).Stop, llm.StopLength)
	}
}

func TestALevelThatGeminiRefusesCostsOnlyItself(t *testing.T) {
	for model, steps := range map[string][][2]string{
		"gemini-3.8-flash": {{"off", "LOW"}, {"medium", "MEDIUM"}, {"xhigh", "HIGH"}, {"low", "LOW"}},
		"gemini-4-neon":    {{"off", "LOW"}, {"xhigh", "XHIGH"}, {"medium", "MEDIUM"}},
		"gemma-4-31b-it":   {{"medium", "HIGH"}, {"low", "MINIMAL"}, {"off", "MINIMAL"}},
	} {
		s := newServer(t, geminiModel(model))
		for _, step := range steps {
			req := llm.Request{Think: llm.Think(step[0])}
			notices := s.mend(says("ok"), req).notices
			s.ask(says("ok"), req)
			equal(t, model+" "+step[0], decode(s.body).at("generationConfig", "thinkingConfig", "thinkingLevel").text(), step[1])
			replaced := step[0] != "off" && !strings.EqualFold(step[0], step[1])
			equal(t, "notice", notices, pick(replaced, fmt.Sprintf("%s does not take the thinking level %s, so it gets %s.", model, step[0], strings.ToLower(step[1])), ""))
		}
	}
}

func TestAGeminiThatCannotStopThinkingHasRoomForIt(t *testing.T) {
	for model, want := range map[string]float64{"gemini-2.5-flash": 300, "gemini-2.5-pro": 4396, "gemini-3-pro": 4396} {
		s := newServer(t, geminiModel(model))
		s.ask(says("ok"), llm.Request{Think: "off", MaxTokens: 300})
		equal(t, model, decode(s.body).at("generationConfig", "maxOutputTokens").number(), want)
	}
}
