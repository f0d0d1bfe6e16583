package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

// behindGateway is a Claude whose server describes no model.
func behindGateway(d dialect) dialect {
	d.describe = func(string) string { return "" }
	return d
}

func settings(s *server) string {
	req := decode(s.body)
	return strings.TrimSpace(fmt.Sprint(req.at("max_tokens").value, " ", req.at("thinking", "type").text(), " ", req.at("output_config", "effort").text()))
}

func TestAClaudeThatNobodyDescribesGetsWhatItTakes(t *testing.T) {
	for _, c := range []struct {
		model string
		takes []string
		level llm.Think
		limit int
		want  string
	}{
		{"claude-opus-4-7", []string{"adaptive", "disabled", "xhigh"}, "high", 0, "32000 adaptive high"},
		{"claude-opus-4-7", []string{"adaptive", "disabled", "xhigh"}, "xhigh", 0, "64000 adaptive xhigh"},
		{"claude-opus-4-7", []string{"adaptive", "disabled"}, "", 0, "32000"},
		{"claude-opus-5-5", []string{"adaptive"}, "off", 300, "4396 adaptive low"},
		{"us.anthropic.claude-sonnet-5-5", []string{"adaptive", "between_tools"}, "off", 300, "300 between_tools"},
		{"claude-sonnet-5", []string{"adaptive", "disabled"}, "off", 300, "300 disabled"},
		{"claude-haiku-4-5", []string{"enabled", "disabled"}, "low", 0, "32000 enabled"},
		{"claude-3-5-haiku-20241022", []string{"disabled"}, "", 0, "8192"},
		{"claude-team-9", []string{"enabled", "disabled"}, "low", 0, "32000 enabled"},
		{"smart", []string{"adaptive"}, "medium", 0, "8192 adaptive medium"},
		{"smart", []string{"adaptive"}, "off", 0, "8192 adaptive low"},
	} {
		s := newServer(t, behindGateway(claudeUpTo(128000, c.model, c.takes...)))
		req := llm.Request{Think: c.level, MaxTokens: c.limit, Temperature: new(0.0)}
		equal(t, "notices", s.mend(says("ok"), req).notices, "")
		s.ask(says("ok"), req) // what was learnt is kept
		equal(t, fmt.Sprint(c.model, " ", c.level), settings(s), c.want)
	}
}

func TestThePersonIsToldOfALevelThatAClaudeRefuses(t *testing.T) {
	s := newServer(t, behindGateway(claude("claude-opus-5", "adaptive", "disabled")))
	holds(t, s.mend(says("ok"), llm.Request{Think: "xhigh"}).notices, "does not take the thinking level xhigh, so it gets high")
	equal(t, "the settings, with the limit that the refusal named", settings(s), "20000 adaptive high")

	s = newServer(t, behindGateway(claude("plain", "disabled")))
	holds(t, s.mend(says("ok"), llm.Request{Think: "low"}).notices, "does not take the thinking level low")
}

func TestAClaudesOutputLimitGrowsWithItsEffort(t *testing.T) {
	s := newServer(t, claudeUpTo(128000, "claude-sonnet-5-5", "adaptive", "between_tools", "xhigh"))
	for _, c := range []struct {
		level llm.Think
		limit int
		want  string
	}{{"high", 0, "32000 adaptive high"}, {"xhigh", 0, "64000 adaptive xhigh"}, {"xhigh", 5000, "5000 adaptive xhigh"}, {"off", 300, "300 between_tools"}} {
		s.ask(says("ok"), llm.Request{Think: c.level, MaxTokens: c.limit, Temperature: new(0.0)})
		equal(t, string(c.level), settings(s), c.want)
	}
}

func TestAClaudeThatThinksUnaskedShowsItsThought(t *testing.T) {
	for model, want := range map[string]string{"claude-opus-5": "summarized", "claude-haiku-5-5": "summarized", "claude-opus-4-8": ""} {
		d := claude(model, "adaptive", "disabled")
		for _, d := range []dialect{d, behindGateway(d)} {
			s := newServer(t, d)
			s.ask(says("ok"), llm.Request{MaxTokens: 9000})
			equal(t, model, decode(s.body).at("thinking", "display").text(), want)
		}
	}
}

func TestArgumentsStreamAsTheyAreWrittenWhereTheServerAllows(t *testing.T) {
	s := newServer(t, anthropic())
	req := llm.Request{Tools: readTool()}
	s.ask(says("ok"), req)
	holds(t, s.body, `"eager_input_streaming":true`)
	s.veto = func(req node) string {
		eager := slices.ContainsFunc(req.at("tools").items(), func(n node) bool { return n.at("eager_input_streaming").exists() })
		return pick(eager, "tools.0.custom.eager_input_streaming: Extra inputs are not permitted", "")
	}
	s.mend(says("ok"), req)
	s.ask(says("ok"), req)
	holds(t, s.body, "fs__read")
}
