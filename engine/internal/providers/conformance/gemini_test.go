package conformance

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

const geminiKeywords = "type description title properties required items anyOf enum minimum maximum minItems maxItems"

var geminiLevels = map[string][]string{
	"gemini-3-pro":     {"LOW", "HIGH"},
	"gemini-3-flash":   {"MINIMAL", "LOW", "MEDIUM", "HIGH"},
	"gemini-3.8-flash": {"LOW", "MEDIUM", "HIGH"},
	"gemini-4-neon":    {"LOW", "MEDIUM", "HIGH", "XHIGH"},
	"gemma-4-31b-it":   {"MINIMAL", "HIGH"},
}

func geminiFailure(status int, reason, details string) failure {
	return failure{status, fmt.Sprintf(`{"error":{"code":%d,"message":%q,"details":[%s]}}`, status, reason, details), reason}
}

func gemini() dialect { return geminiModel("gemini-3-pro") }

func geminiModel(model string) dialect {
	listing := fmt.Sprintf(`{"name":"models/%s","inputTokenLimit":30000,"outputTokenLimit":8000,"thinking":true,"supportedGenerationMethods":["generateContent"]}`, model)
	return dialect{
		kind: "gemini", model: model, keyHeader: "X-Goog-Api-Key", chatPath: "/v1beta/models/" + model + ":streamGenerateContent?alt=sse",
		describe: func(path string) string {
			return map[string]string{
				"/v1beta/models":          `{"models":[` + listing + `,{"name":"models/embedder","supportedGenerationMethods":["embedContent"]}]}`,
				"/v1beta/models/" + model: listing,
			}[path]
		},
		check:    func(s *server, req node) string { return configFault(s, req) + contentsFault(s, req) },
		stream:   geminiStream,
		refuse:   func(reason string) string { return geminiFailure(400, reason, "").body },
		wrongKey: geminiFailure(400, "API key not valid. Please pass a valid API key.", `{"reason":"API_KEY_INVALID"}`),
		quota:    geminiFailure(429, "You exceeded your current quota", `{"violations":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]}`),
		missing:  geminiFailure(404, "models/nope is not found for API version v1beta", ""),
		overflow: geminiFailure(400, "The input token count (30001) exceeds the maximum number of tokens allowed (30000).", ""),
	}
}

func configFault(s *server, req node) string {
	config, old := req.at("generationConfig"), strings.Contains(s.model, "2.5")
	level, budget := config.at("thinkingConfig", "thinkingLevel").text(), config.at("thinkingConfig", "thinkingBudget")
	switch {
	case req.stranger("systemInstruction tools contents generationConfig serviceTier continuationToken") != "",
		config.stranger("temperature maxOutputTokens responseMimeType responseJsonSchema thinkingConfig") != "":
		return "Invalid JSON payload received. Unknown name"
	case config.at("maxOutputTokens").number() > 8000:
		return "maxOutputTokens is out of range"
	case level != "" && !slices.Contains(geminiLevels[s.model], level):
		return "Thinking level " + level + " is not supported for this model."
	case budget.exists() && budget.number() < 128 && strings.Contains(s.model, "pro"):
		return "Budget 0 is invalid. This model only works in thinking mode."
	case old && config.at("responseMimeType").exists() && req.at("tools").exists():
		return "Function calling with a response mime type: 'application/json' is unsupported"
	}
	for _, set := range req.at("tools").items() {
		for i, f := range set.at("functionDeclarations").items() {
			if !regexp.MustCompile(`^[a-zA-Z_][\w.:-]{0,127}$`).MatchString(f.at("name").text()) {
				return "Invalid function name"
			}
			if fault := argumentsFault(f.at("parametersJsonSchema"), geminiKeywords); fault != "" {
				return fmt.Sprintf("tools[0].function_declarations[%d].parameters: %s", i, fault)
			}
		}
	}
	return ""
}

func contentsFault(s *server, req node) string {
	contents, old := req.at("contents").items(), strings.Contains(s.model, "2.5")
	if len(contents) == 0 || contents[0].at("role").text() != "user" || contents[len(contents)-1].at("role").text() != "user" {
		return "contents must begin and end with a user turn"
	}
	open := ""
	for _, c := range contents {
		calls, answers := "", ""
		for _, p := range c.at("parts").items() {
			signature, call := p.at("thoughtSignature").text(), p.at("functionCall", "name").text()
			switch {
			case len(p.fields()) == 0:
				return "required oneof field 'data' must have one initialized field"
			case p.at("inlineData", "mimeType").text() == "image/svg+xml":
				return "Unsupported MIME type"
			case old && p.at("functionResponse", "parts").exists():
				return "Multimodal function responses are not supported for this model"
			case call != "" && calls == "" && signature == "" && !old:
				return "Function call is missing a thought_signature"
			case signature != "" && signature != "skip_thought_signature_validator" && s.signed[signature] != "on "+call:
				return "Corrupted thought signature"
			}
			calls, answers = calls+call, answers+p.at("functionResponse", "name").text()
		}
		if answers != open {
			return "the function response parts must match the function call parts of the turn before"
		}
		open = calls
	}
	return ""
}

func geminiStream(s *server, _ node, r reply) (events []string) {
	part := func(format string, args ...any) {
		events = append(events, data(`{"candidates":[{"content":{"role":"model","parts":[{%s}]}}],"usageMetadata":{"promptTokenCount":110}}`, fmt.Sprintf(format, args...)))
	}
	part(`"text":%q,"thought":true`, r.thought)
	for _, text := range r.text {
		part(`"text":%q`, text)
	}
	for i, name := range r.calls {
		part(`"functionCall":{"name":%q,"args":{"path":"a"}},"thoughtSignature":%q`, name, pick(i == 0, s.sign("on "+name), ""))
	}
	if len(r.calls) == 0 {
		part(`"text":"","thoughtSignature":%q`, s.sign("on "))
	}
	return append(events, data(`{"candidates":[{"finishReason":%q}],"usageMetadata":{"promptTokenCount":110,"cachedContentTokenCount":80,"candidatesTokenCount":4,"thoughtsTokenCount":3}}`,
		pick(r.atLimit, "MAX_TOKENS", "STOP")))
}

func TestGeminiGetsEachSignatureBackOnItsPart(t *testing.T) {
	s := newServer(t, gemini())
	req := llm.Request{Messages: []*llm.Message{user("go")}, Tools: append(readTool(), tool("1pass.get", "{}")), MaxTokens: 16000}
	req.Messages = append(answered(t, req.Messages, s.ask(says("Ready."), req).Message), user("now"))
	called := s.ask(reply{calls: []string{"_1pass__get", "fs__read"}}, req).Message
	equal(t, "tool", called.CallTools[0].Function.Name, "1pass.get")
	req.Messages = answered(t, req.Messages, called)
	s.ask(says("ok"), req)
	holds(t, s.body, `{"text":"Ready.","thoughtSignature":"gemini-signed-0"}`, `{"thoughtSignature":"gemini-signed-1","functionCall"`)
	equal(t, "signatures", strings.Count(s.body, "thoughtSignature"), 2)

	clear(s.signed)
	s.mend(says("ok"), req)
	holds(t, s.body, "skip_thought_signature_validator")
}

// compatibleGemini is Gemini behind its Chat Completions endpoint.
func compatibleGemini() dialect {
	d := completions()
	plain := d.stream
	d.refuse = func(reason string) string { return "[" + geminiFailure(400, reason, "").body + "]" }
	d.stream = func(s *server, req node, r reply) []string {
		events := plain(s, req, r)
		for i, event := range events {
			if before, after, ok := strings.Cut(event, `"index":0,"id"`); ok {
				events[i] = fmt.Sprintf(`%s"extra_content":{"google":{"thought_signature":%q}},"index":0,"id"%s`, before, s.sign("0"), after)
			}
		}
		return events
	}
	d.check = func(s *server, req node) string {
		for _, m := range req.at("messages").items() {
			for i, call := range m.at("tool_calls").items() {
				switch signature := call.at("extra_content", "google", "thought_signature").text(); {
				case signature == "" && i == 0:
					return "Function call is missing a thought_signature in functionCall parts."
				case signature != "" && signature != "skip_thought_signature_validator" && s.signed[signature] != fmt.Sprint(i):
					return "Corrupted thought signature."
				}
			}
		}
		return chatFault(req)
	}
	return d
}

func TestGeminisCompatibleEndpointGetsItsSignaturesBack(t *testing.T) {
	s, other := newServer(t, compatibleGemini()), newServer(t, anthropic())
	req := llm.Request{Messages: []*llm.Message{user("go")}, Tools: readTool()}
	twoCalls := reply{calls: []string{"fs__read", "fs__read"}}
	req.Messages = answered(t, req.Messages, s.ask(twoCalls, req).Message)
	s.ask(says("ok"), req)
	holds(t, s.body, "openai-signed-0")

	plain := newServer(t, completions())
	plain.ask(says("ok"), req)
	equal(t, "another server gets the signature", strings.Contains(plain.body, "extra_content"), false)

	req.Messages = answered(t, req.Messages, other.ask(twoCalls, req).Message)
	s.mend(says("ok"), req)
	holds(t, s.body, "openai-signed-0", "skip_thought_signature_validator")

	clear(s.signed)
	s.mend(says("ok"), req)
	equal(t, "a signature that the server disowns is sent", strings.Contains(s.body, "openai-signed-0"), false)
}

func TestEachGeminiGetsTheThinkingSettingsThatItTakes(t *testing.T) {
	for _, c := range [][3]string{
		{"gemini-2.5-flash", "off", `{"thinkingBudget":0}`},
		{"gemini-2.5-pro", "off", `{"thinkingBudget":128}`},
		{"gemini-2.5-pro", "", `{"includeThoughts":true}`},
		{"gemini-3-flash", "off", `{"thinkingLevel":"MINIMAL"}`},
		{"gemini-3-pro", "off", `{"thinkingLevel":"LOW"}`},
		{"gemini-3-pro", "medium", `{"includeThoughts":true,"thinkingLevel":"HIGH"}`},
	} {
		s := newServer(t, geminiModel(c[0]))
		s.opts.Fast = true
		s.mend(says("ok"), llm.Request{Think: llm.Think(c[1])})
		s.ask(says("ok"), llm.Request{Think: llm.Think(c[1])})
		holds(t, s.body, `"thinkingConfig":`+c[2], `"serviceTier":"priority"`)
	}
}

func TestGeminiSaysWhyThereIsNoAnswer(t *testing.T) {
	s := newServer(t, gemini())
	_, err := s.try(reply{raw: data(`{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`)}, llm.Request{})
	holds(t, fmt.Sprint(err), "MALFORMED_FUNCTION_CALL")
	_, err = s.try(reply{fail: geminiFailure(429, "Slow down", `{"retryDelay":"90s"}`)}, llm.Request{})
	holds(t, fmt.Sprint(err), "Slow down", "1m30s")
	equal(t, "stop", s.ask(reply{raw: data(`{"promptFeedback":{"blockReason":"SAFETY"}}`)}, llm.Request{}).Stop, llm.StopRefusal)
}
