package conformance

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func anthropicFailure(status int, kind, reason string) failure {
	return failure{status, fmt.Sprintf(`{"type":"error","error":{"type":%q,"message":%q}}`, kind, reason), reason}
}

func anthropic() dialect { return claude("claude-opus-5-5", "adaptive") }

// claude is a model that takes these types of thinking.
func claude(model string, types ...string) dialect { return claudeUpTo(20000, model, types...) }

// claudeUpTo is a claude with an output limit. Among the types may be the effort xhigh.
func claudeUpTo(maxTokens int, model string, types ...string) dialect {
	takes := func(kind string) bool { return slices.Contains(types, kind) }
	listing := fmt.Sprintf(`{"id":%q,"max_input_tokens":30000,"max_tokens":%[7]d,"capabilities":{"image_input":{"supported":true},"structured_outputs":{"supported":true},
		"effort":{"low":{"supported":%[2]t},"medium":{"supported":%[2]t},"high":{"supported":%[2]t},"xhigh":{"supported":%[6]t}},
		"thinking":{"supported":true,"types":{"adaptive":{"supported":%[2]t},"enabled":{"supported":%t},"disabled":{"supported":%t},"between_tools":{"supported":%t}}}}}`,
		model, takes("adaptive"), takes("enabled"), takes("disabled"), takes("between_tools"), takes("xhigh"), maxTokens)
	return dialect{
		kind: "anthropic", model: model, keyHeader: "X-Api-Key", chatPath: "/v1/messages",
		describe: func(path string) string {
			return map[string]string{"/v1/models": `{"data":[` + listing + `],"has_more":false}`, "/v1/models/" + model: listing}[path]
		},
		check: func(s *server, req node) string {
			return settingsFault(s, req, maxTokens, takes) + blocksFault(s, req, !takes("disabled"))
		},
		stream:   claudeStream,
		refuse:   func(reason string) string { return anthropicFailure(400, "invalid_request_error", reason).body },
		wrongKey: anthropicFailure(401, "authentication_error", "invalid x-api-key"),
		quota:    anthropicFailure(400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API"),
		missing:  anthropicFailure(404, "not_found_error", "model: nope"),
		overflow: anthropicFailure(400, "invalid_request_error", "prompt is too long: 30001 tokens > 30000 maximum"),
	}
}

func settingsFault(s *server, req node, maxTokens int, takes func(string) bool) string {
	thinking, limit, budget := req.at("thinking", "type").text(), req.at("max_tokens").number(), req.at("thinking", "budget_tokens").number()
	effort, schema := req.at("output_config", "effort").text(), req.at("output_config", "format", "schema")
	switch {
	case s.header.Get("Anthropic-Version") == "":
		return "anthropic-version: header is required"
	case req.stranger("model max_tokens stream tools system messages temperature thinking output_config speed") != "",
		req.at("thinking", "block_binding").exists() && !strings.Contains(s.header.Get("Anthropic-Beta"), "thinking-binding-controls-2026-08-01"):
		return "Extra inputs are not permitted"
	case limit < 1 || int(limit) > maxTokens:
		return fmt.Sprintf("max_tokens: %v > %d, which is the maximum allowed number of output tokens for %s", limit, maxTokens, s.model)
	case thinking == "adaptive" && !takes(thinking):
		return "adaptive thinking is not supported on this model"
	case thinking == "disabled" && takes("between_tools"):
		return `To turn thinking off on this model, send "thinking": {"type": "between_tools"} instead of {"type": "disabled"}.`
	case thinking != "" && !takes(thinking):
		return `"thinking.type.` + thinking + `" is not supported for this model. Use "thinking.type.adaptive" and "output_config.effort" to control thinking behavior.`
	case thinking == "enabled" && (budget < 1024 || budget >= limit):
		return "thinking.budget_tokens: out of range"
	case (thinking == "disabled" || thinking == "between_tools") && req.at("thinking").stranger("type") != "":
		return "Extra inputs are not permitted"
	case effort == "xhigh" && !takes(effort), effort != "" && !takes("adaptive"):
		return "This model does not support the effort parameter"
	case req.at("temperature").exists() && (!takes("enabled") || thinking == "enabled" || req.at("temperature").number() > 1):
		return "temperature may not be set"
	case strings.Count(s.body, `"cache_control"`) > 4:
		return "A maximum of 4 blocks with cache_control may be provided"
	case schema.exists() && (schema.at("additionalProperties").value != false || schemaFault(schema, "type description properties required items anyOf enum additionalProperties") != ""):
		return "output_config.format.schema: not supported"
	}
	for i, t := range req.at("tools").items() {
		fault := argumentsFault(t.at("input_schema"), "")
		for key := range t.at("input_schema", "properties").fields() {
			fault += pick(regexp.MustCompile(`^[\w.-]{1,64}$`).MatchString(key), "", "Property keys should match pattern")
		}
		if fault != "" {
			return fmt.Sprintf("tools.%d.custom.input_schema: %s", i, fault)
		}
	}
	return ""
}

// prefix is what a thought that follows these messages is bound to.
func prefix(req node, messages []node) string {
	text := encode(req.at("system").value) + encode(req.at("tools").value)
	for _, m := range messages {
		text += encode(m.value)
	}
	return strings.ReplaceAll(text, `"cache_control":{"type":"ephemeral"},`, "")
}

func blocksFault(s *server, req node, bound bool) string {
	messages := req.at("messages").items()
	var open []string
	turnThought := true
	for i, m := range messages {
		blocks, answers := m.at("content").items(), open
		if len(blocks) == 0 || m.at("role").text() != pick(i%2 == 0, "user", "assistant") || len(messages)%2 == 0 {
			return "roles must alternate, from user to user"
		}
		if i%2 == 1 && messages[i-1].at("content").items()[0].at("type").text() != "tool_result" {
			turnThought = strings.HasSuffix(blocks[0].at("type").text(), "thinking")
		} else if i%2 == 0 && len(open) == 0 {
			turnThought = true
		}
		open = nil
		for _, b := range blocks {
			kind := b.at("type").text()
			if kind == "tool_result" && len(answers) > 0 && answers[0] == b.at("tool_use_id").text() {
				answers = answers[1:]
			} else if kind == "tool_result" || len(answers) > 0 {
				return "tool_use ids were found without tool_result blocks immediately after"
			}
			if kind == "tool_use" {
				open = append(open, b.at("id").text())
			}
			covers := s.signed[b.at("signature").text()+b.at("data").text()]
			switch thought, before, _ := strings.Cut(covers, "|"); {
			case kind == "text" && strings.TrimSpace(b.at("text").text()) == "":
				return "text content blocks must contain non-whitespace text"
			case kind == "image" && b.at("source", "media_type").text() == "image/svg+xml":
				return "media_type: Input should be 'image/jpeg', 'image/png', 'image/gif' or 'image/webp'"
			case kind == "tool_use" && (!regexp.MustCompile(`^[\w-]+$`).MatchString(b.at("id").text()) || b.at("input").fields() == nil):
				return "tool_use: malformed"
			case !strings.HasSuffix(kind, "thinking"):
			case covers == "" || kind == "thinking" && b.at("thinking").value != thought:
				return "messages.1.content.0: Invalid `signature` in `thinking` block"
			case bound && before != prefix(req, messages[:i]) && !req.at("thinking", "block_binding").exists():
				return "messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation. " +
					"Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to \"drop_block\"."
			}
		}
	}
	return pick(!turnThought && req.at("thinking", "type").text() == "enabled", "Expected `thinking` or `redacted_thinking`, but found `tool_use`", "")
}

func claudeStream(s *server, req node, r reply) []string {
	events := []string{data(`{"type":"message_start","message":{"usage":{"input_tokens":10,"cache_read_input_tokens":80,"cache_creation_input_tokens":20,"output_tokens":1}}}`), data(`{"type":"ping"}`)}
	index := 0
	block := func(start string, deltas ...string) {
		events = append(events, data(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, start))
		for _, delta := range deltas {
			events = append(events, data(`{"type":"content_block_delta","index":%d,"delta":%s}`, index, delta))
		}
		events = append(events, data(`{"type":"content_block_stop","index":%d}`, index))
		index++
	}
	before := "|" + prefix(req, req.at("messages").items())
	think := func(thought string) {
		block(`{"type":"thinking","thinking":"","signature":""}`, fmt.Sprintf(`{"type":"thinking_delta","thinking":%q}`, thought),
			fmt.Sprintf(`{"type":"signature_delta","signature":%q}`, s.sign(thought+before)))
	}
	if r.thought != "" {
		think(r.thought)
		block(fmt.Sprintf(`{"type":"redacted_thinking","data":%q}`, s.sign(before)))
	}
	for _, text := range r.text {
		block(`{"type":"text","text":""}`, fmt.Sprintf(`{"type":"text_delta","text":%q}`, text))
	}
	for i, name := range r.calls {
		if r.thought != "" && i > 0 {
			think("")
		}
		block(fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d_%d","name":%q,"input":{}}`, len(s.signed), i, name),
			`{"type":"input_json_delta","partial_json":"{\"path\""}`, `{"type":"input_json_delta","partial_json":":\"a\"}"}`)
	}
	stop := pick(r.atLimit, "max_tokens", pick(len(r.calls) > 0, "tool_use", "end_turn"))
	return append(events, data(`{"type":"message_delta","delta":{"stop_reason":%q},"usage":{"input_tokens":10,"cache_read_input_tokens":null,"output_tokens":7}}`, stop),
		data(`{"type":"message_stop"}`))
}

func TestClaudeGetsItsThoughtsBackWholeAndInOrder(t *testing.T) {
	s := newServer(t, anthropic())
	req := llm.Request{System: "Be brief.", Messages: []*llm.Message{user("go")}, Tools: readTool()}
	req.Messages = append(answered(t, req.Messages, s.ask(reply{thought: "first", text: []string{"Ready."}}, req).Message), user("now"))
	req.Messages = answered(t, req.Messages, s.ask(reply{thought: "<second>", text: []string{"Look."}, calls: []string{"fs__read", "fs__read"}}, req).Message)
	s.ask(says("ok"), req)
	var kinds []string
	for _, m := range decode(s.body).at("messages").items() {
		for _, b := range m.at("content").items() {
			kinds = append(kinds, b.at("type").text()+pick(b.at("cache_control").exists(), "*", ""))
		}
	}
	equal(t, "blocks, * if cached", strings.Join(kinds, " "),
		"text thinking redacted_thinking text text* thinking redacted_thinking text tool_use thinking tool_use tool_result tool_result*")
	holds(t, s.body, `"text":"Be brief.","cache_control"`)

	req.Messages = append([]*llm.Message{user("A summary.")}, req.Messages[3:]...)
	s.mend(says("ok"), req)
	s.ask(says("ok"), req) // the remedy is remembered
	holds(t, s.body, "drop_block", "redacted_thinking")

	clear(s.signed) // as with another account's key
	s.mend(says("ok"), req)
	equal(t, "thoughts that the server disowns are sent", strings.Contains(s.body, "signature"), false)
}

func TestEachClaudeGetsTheThinkingSettingsThatItTakes(t *testing.T) {
	for _, c := range []struct {
		types []string
		level llm.Think
		limit int
		want  string
	}{
		{[]string{"adaptive"}, "", 0, `20000 {"display":"summarized","type":"adaptive"} null null`},
		{[]string{"adaptive"}, "off", 25000, `20000 {"display":"summarized","type":"adaptive"} "low" null`},
		{[]string{"adaptive", "disabled"}, "off", 50, `50 {"type":"disabled"} null null`},
		{[]string{"adaptive", "disabled"}, "xhigh", 50, `50 {"display":"summarized","type":"adaptive"} "high" null`},
		{[]string{"enabled", "disabled"}, "", 50, `50 null null 1`},
		{[]string{"enabled", "disabled"}, "high", 1024, `1024 null null 1`},
		{[]string{"enabled", "disabled"}, "high", 6000, `6000 {"budget_tokens":3000,"type":"enabled"} null null`},
		{[]string{"enabled", "disabled"}, "minimal", 6000, `6000 {"budget_tokens":1024,"type":"enabled"} null null`},
	} {
		s := newServer(t, claude("claude-x", c.types...))
		s.ask(says("ok"), llm.Request{Think: c.level, MaxTokens: c.limit, Temperature: new(1.5)})
		req := decode(s.body)
		equal(t, fmt.Sprint(c.types, c.level), fmt.Sprintf("%v %s %s %s", req.at("max_tokens").value,
			encode(req.at("thinking").value), encode(req.at("output_config", "effort").value), encode(req.at("temperature").value)), c.want)
	}
}

func TestClaudeFallsBackToTheUsualSpeed(t *testing.T) {
	s := newServer(t, anthropic())
	s.opts.Fast = true
	s.ask(says("ok"), llm.Request{})
	holds(t, s.body, `"speed":"fast"`)
	s.veto = func(req node) string { return pick(req.at("speed").exists(), "speed: not available", "") }
	holds(t, s.mend(says("ok"), llm.Request{}).notices, "usual speed")
}

func TestAToolThatTheServerRefusesIsLeftOutAlone(t *testing.T) {
	s := newServer(t, anthropic())
	req := llm.Request{Tools: append(readTool(), tool("web.query", `{"properties":{"$filter":{"type":"string"}}}`), tool("web.get", `{}`))}
	holds(t, s.mend(says("ok"), req).notices, "web.query is left out", "Property keys")
	s.ask(says("ok"), req)
	holds(t, s.body, "fs__read", "web__get")
}
