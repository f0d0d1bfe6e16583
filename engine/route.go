package engine

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/catena/catena/chains"
)

func (s *step) route(input any) (result, error) {
	var labels []string
	for _, branch := range s.task.Branches {
		if branch.Operator == chains.Equals && strings.TrimSpace(branch.When) != "" {
			labels = append(labels, branch.When)
		}
	}
	if len(labels) == 0 {
		return result{}, errors.New(`a route needs labels: add branches with "operator": "equals"`)
	}
	text, err := inputText(input)
	if err != nil {
		return result{}, err
	}
	if history, ok := input.(*History); ok {
		text = history.transcript()
	}
	order := "Answer with exactly one of these labels and nothing else: " + strings.Join(labels, ", ")
	reply, err := s.askModel(strings.TrimSpace(s.request.System+"\n\n"+order), text)
	if err != nil {
		return result{}, err
	}
	return result{input, []string{pickLabel(labels, reply)}}, nil
}

// pickLabel prefers an exact label, then the longest that stands as a whole
// word, so that "Unsafe." is never read as "safe".
func pickLabel(labels []string, reply string) string {
	best, lowered := "", strings.ToLower(reply)
	for _, label := range labels {
		if strings.EqualFold(label, reply) {
			return label
		}
		if len(label) > len(best) && containsWord(lowered, strings.ToLower(label)) {
			best = label
		}
	}
	if best == "" {
		return reply
	}
	return best
}

func containsWord(text, word string) bool {
	inWord := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	for from := 0; ; {
		i := strings.Index(text[from:], word)
		if i < 0 {
			return false
		}
		i += from
		if !inWord(utf8.DecodeLastRuneInString(text[:i])) && !inWord(utf8.DecodeRuneInString(text[i+len(word):])) {
			return true
		}
		from = i + 1
	}
}
