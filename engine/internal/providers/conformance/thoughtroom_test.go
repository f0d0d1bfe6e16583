package conformance

import (
	"regexp"
	"strconv"
	"testing"

	"github.com/catena/catena/engine/llm"
)

var outputLimit = regexp.MustCompile(`"(?:max_tokens|max_output_tokens|maxOutputTokens|num_predict)":(\d+)`)

// alwaysThinks makes a model spend 1000 tokens on thought, and returns the limits that it is then sent.
func (s *server) alwaysThinks(thought string) *[]int {
	limits := new([]int)
	s.veto = func(node) string {
		limit, _ := strconv.Atoi(outputLimit.FindStringSubmatch(s.body)[1])
		*limits = append(*limits, limit)
		s.next = reply{thought: thought, atLimit: true}
		if limit > 1000 {
			s.next = reply{thought: thought, text: []string{"ok"}}
		}
		return ""
	}
	return limits
}

func TestASmallLimitGetsRoomForThoughtThatWillNotStop(t *testing.T) {
	for _, thought := range []string{"hmm", ""} {
		each(t, func(t *testing.T, s *server) {
			limits := s.alwaysThinks(thought)
			req := llm.Request{Think: "off", MaxTokens: 7} // what the servers count as output
			equal(t, "answer", s.ask(reply{}, req).Message.Content, "ok")
			*limits = nil
			equal(t, "next answer", s.ask(reply{}, req).Message.Content, "ok")
			equal(t, "requests for it", len(*limits), 1)
		})
	}
}

func TestALimitStandsIfThoughtWasAskedForOrTookNoneOfIt(t *testing.T) {
	s := newServer(t, completions())
	requests := s.counted()
	equal(t, "a long answer", s.ask(reply{text: []string{"A long answer"}, atLimit: true}, llm.Request{Think: "off", MaxTokens: 7}).Stop, llm.StopLength)
	equal(t, "long thought", s.ask(reply{thought: "hmm", atLimit: true}, llm.Request{Think: "high", MaxTokens: 7}).Stop, llm.StopLength)
	equal(t, "requests", *requests, 2)
}
