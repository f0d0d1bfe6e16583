package conformance

import (
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func sentEffort(req node) string {
	return req.at("reasoning_effort").text() + req.at("reasoning", "effort").text()
}

// takesEfforts makes a server refuse any other effort, with a reason in which SENT stands for it.
func (s *server) takesEfforts(reason string, taken ...string) {
	s.veto = func(req node) string {
		sent := sentEffort(req)
		return pick(sent == "" || slices.Contains(taken, sent), "", strings.ReplaceAll(reason, "SENT", sent))
	}
}

func TestARefusedLevelCostsOnlyItself(t *testing.T) {
	openRouter := completions()
	openRouter.kind = "openrouter"
	for _, c := range []struct {
		dialect
		reason, limitField string
		refusals           int
	}{
		{responses(), "Unsupported value: 'SENT' is not supported with the 'm' model. Supported values are: 'low', 'medium', and 'high'.", "max_output_tokens", 1},
		{completions(), "Invalid value: 'SENT'. Supported values are: 'low', 'medium', and 'high'.", "max_tokens", 1},
		{groq(1e6), "`reasoning_effort` must be one of `low`, `medium`, or `high`", "max_completion_tokens", 1},
		{mistral(), "reasoning_effort SENT is not supported for this model, supported values: [high, low, medium]", "max_tokens", 1},
		{openRouter, "Reasoning is mandatory for this endpoint and cannot be disabled.", "max_tokens", 2},
	} {
		t.Run(c.kind, func(t *testing.T) {
			s := newServer(t, c.dialect)
			s.takesEfforts(c.reason, "low", "medium", "high")
			holds(t, s.mend(says("ok"), llm.Request{Think: "off", MaxTokens: 300}).notices, "does not take the thinking level off, so it gets low")
			equal(t, "refusals", len(s.refusals), c.refusals)
			equal(t, "limit with room for thought", decode(s.body).at(c.limitField).number(), 4396)
			for think, want := range map[llm.Think]string{"off": "low", "medium": "medium", "high": "high", "": ""} {
				s.ask(says("ok"), llm.Request{Think: think})
				equal(t, "effort for "+string(think), sentEffort(decode(s.body)), want)
			}
			s.mend(says("ok"), llm.Request{Think: "xhigh", MaxTokens: 300})
			equal(t, "effort for xhigh", sentEffort(decode(s.body)), "high")
			equal(t, "limit of a request to think", decode(s.body).at(c.limitField).number(), 300)
		})
	}
}

func TestAWishForThoughtNeverTurnsItOff(t *testing.T) {
	s := newServer(t, mistral())
	s.takesEfforts("reasoning_effort SENT is not supported for this model, supported values: [<ReasoningEffort.high: 'high'>, <ReasoningEffort.none: 'none'>]", "high", "none")
	s.mend(says("ok"), llm.Request{Think: "minimal"})
	equal(t, "effort", sentEffort(decode(s.body)), "high")

	s = newServer(t, completions())
	s.takesEfforts("`reasoning_effort` must be one of `none` or `default`", "none")
	holds(t, s.mend(says("ok"), llm.Request{Think: "low"}).notices, "so it gets no level")
	s.ask(says("ok"), llm.Request{Think: "off", MaxTokens: 300})
	holds(t, s.body, `"max_tokens":300,"reasoning_effort":"none"`)
}

func TestAServerWithoutLevelsIsAskedOnce(t *testing.T) {
	s := newServer(t, completions())
	s.takesEfforts("Unrecognized request argument supplied: reasoning_effort")
	equal(t, "notices", s.mend(says("ok"), llm.Request{Think: "off"}).notices, "")
	equal(t, "refusals", len(s.refusals), 1)
	s.ask(says("ok"), llm.Request{Think: "high"})
}
