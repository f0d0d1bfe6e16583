package conformance

import (
	"fmt"
	"slices"
)

func plainFailure(status int, reason string) failure {
	return failure{status, encode(map[string]string{"error": reason}), reason}
}

func ollama() dialect {
	return dialect{
		kind: "ollama", model: "m", keyHeader: "Authorization", chatPath: "/api/chat",
		describe: func(path string) string {
			return map[string]string{
				"/api/tags": `{"models":[{"name":"m"}]}`,
				"/api/show": `{"capabilities":["completion","tools","thinking","vision"],"model_info":{"general.architecture":"x","x.context_length":30000}}`,
			}[path]
		},
		check: func(_ *server, req node) string { return chatFault(req) },
		stream: func(_ *server, _ node, r reply) (lines []string) {
			line := func(format string, args ...any) {
				lines = append(lines, `{"model":"m","message":{`+fmt.Sprintf(format, args...)+"}}\n")
			}
			line(`"thinking":%q`, r.thought)
			for _, text := range r.text {
				line(`"content":%q`, text)
			}
			for _, name := range r.calls {
				line(`"tool_calls":[{"function":{"name":%q,"arguments":{"path":"a"}}}]`, name)
			}
			return append(lines, fmt.Sprintf(`{"done":true,"done_reason":%q,"prompt_eval_count":110,"eval_count":7}`+"\n", pick(r.atLimit, "length", "stop")))
		},
		refuse:   func(reason string) string { return plainFailure(400, reason).body },
		wrongKey: plainFailure(401, "unauthorized"), quota: plainFailure(402, "your plan is used up"),
		missing: plainFailure(404, "model 'nope' not found"), overflow: plainFailure(400, "the input length exceeds the context length"),
	}
}

// chatFault checks what Ollama's and OpenAI's chat requests have in common.
func chatFault(req node) string {
	for i, t := range req.at("tools").items() {
		if fault := argumentsFault(t.at("function", "parameters"), ""); fault != "" {
			return fmt.Sprintf("Invalid 'tools[%d].function.parameters': %s", i, fault)
		}
	}
	var open []string
	last := ""
	for i, m := range req.at("messages").items() {
		role := m.at("role").text()
		switch {
		case role == "tool" && (len(open) == 0 || open[0] != m.at("tool_call_id").text()):
			return "a tool message answers no call"
		case role == "tool":
			open = open[1:]
		case len(open) > 0:
			return "a call has no result"
		case role == "system" && i > 0, role == last:
			return "roles must alternate"
		}
		for _, call := range m.at("tool_calls").items() {
			open = append(open, call.at("id").text())
		}
		last = role
	}
	return ""
}

func openaiFailure(status int, code, reason string) failure {
	return failure{status, fmt.Sprintf(`{"error":{"message":%q,"code":%q}}`, reason, code), reason}
}

func completions() dialect {
	return dialect{
		kind: "openai", model: "m", keyHeader: "Authorization", chatPath: "/v1/chat/completions",
		describe: func(path string) string {
			return pick(path == "/v1/models", `{"data":[{"id":"m","context_length":30000}]}`, "")
		},
		check: func(_ *server, req node) string {
			if count := len(req.at("tools").items()); count > 128 {
				return fmt.Sprintf("Invalid 'tools': array too long. Expected an array with maximum length 128, but got an array with length %d instead.", count)
			}
			for _, m := range req.at("messages").items() {
				if m.at("role").text() == "tool" && m.at("content").items() != nil {
					return "Image URLs are only allowed for messages with role 'user'"
				}
			}
			return chatFault(req)
		},
		stream: func(_ *server, req node, r reply) []string {
			events := []string{data(`{"choices":[{"delta":{"reasoning_content":%q}}]}`, r.thought)}
			for _, text := range r.text {
				events = append(events, data(`{"choices":[{"delta":{"content":%q}}]}`, text))
			}
			for i, name := range r.calls { // ids as Kimi spells them, the same in every turn
				events = append(events,
					data(`{"choices":[{"delta":{"tool_calls":[{"index":%d,"id":"functions.read:%[1]d","function":{"name":%q,"arguments":"{\"path\""}}]}}]}`, i, name),
					data(`{"choices":[{"delta":{"tool_calls":[{"index":%d,"function":{"arguments":":\"a\"}"}}]}}]}`, i))
			}
			events = append(events, data(`{"choices":[{"finish_reason":%q}]}`, pick(r.atLimit, "length", "stop")))
			if req.at("stream_options", "include_usage").exists() {
				events = append(events, data(`{"choices":[],"usage":{"prompt_tokens":110,"completion_tokens":7,"prompt_tokens_details":{"cached_tokens":80}}}`))
			}
			return append(events, data("[DONE]"))
		},
		refuse:   func(reason string) string { return openaiFailure(400, "invalid_value", reason).body },
		wrongKey: openaiFailure(401, "invalid_api_key", "Incorrect API key provided"),
		quota:    openaiFailure(429, "insufficient_quota", "You exceeded your current quota"),
		missing:  openaiFailure(404, "model_not_found", "The model `nope` does not exist"),
		overflow: openaiFailure(400, "context_length_exceeded", "Your input exceeds the context window of this model"),
	}
}

func responses() dialect {
	d := completions()
	d.kind, d.chatPath, d.check = "openai-responses", "/v1/responses", responsesFault
	d.stream = func(s *server, _ node, r reply) []string {
		events := []string{data(`{"type":"response.reasoning_summary_text.delta","delta":%q}`, r.thought)}
		if r.thought != "" {
			events = append(events, data(`{"type":"response.output_item.done","item":{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":%q}}`, s.sign("rs_1")))
		}
		for _, text := range r.text {
			events = append(events, data(`{"type":"response.output_text.delta","delta":%q}`, text))
		}
		for i, name := range r.calls {
			events = append(events, data(`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"call_%d","name":%q,"arguments":"{\"path\":\"a\"}"}}`, i, name))
		}
		return append(events, data(`{"type":%q,"response":{"usage":{"input_tokens":110,"output_tokens":7,"input_tokens_details":{"cached_tokens":80}}}}`,
			pick(r.atLimit, "response.incomplete", "response.completed")))
	}
	return d
}

func responsesFault(s *server, req node) string {
	for i, t := range req.at("tools").items() {
		if fault := argumentsFault(t.at("parameters"), ""); fault != "" {
			return fmt.Sprintf("Invalid 'tools[%d].parameters': %s", i, fault)
		}
	}
	var open []string
	for _, item := range req.at("input").items() {
		switch id := item.at("call_id").text(); item.at("type").text() {
		case "reasoning":
			if s.signed[item.at("encrypted_content").text()] == "" {
				return "The encrypted content could not be verified"
			}
		case "function_call":
			open = append(open, id)
		case "function_call_output":
			at := slices.Index(open, id)
			if at < 0 {
				return "No tool call found for function call output"
			}
			open = slices.Delete(open, at, at+1)
		}
	}
	return pick(len(open) > 0, "No tool output found for function call", "")
}
