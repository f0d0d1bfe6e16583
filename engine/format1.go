package engine

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

// A record holds a run's effects and not its values, which come from running the
// chain again. Format 1 was written by an interpreter that guessed at an unclear
// reply, and went on after a cut one or a failed command. Its runs have acted on
// those readings, so to read their records any other way would fail steps that
// have finished, or repeat them. [Host.Format1] says which effects those are, and
// this file reads them as they were read. Nothing else may use it.

func (s *step) repliedInFormat1() bool { return s.host.Format1(Replied{Place: Place{s.repliedAt}}) }

// format1Label prefers an exact label, then the longest that stands as a whole word.
func format1Label(labels []string, reply string) string {
	best, lowered := "", strings.ToLower(reply)
	for _, label := range labels {
		if strings.EqualFold(label, reply) {
			return label
		}
		if len(label) > len(best) && containsWord(lowered, strings.ToLower(label)) {
			best = label
		}
	}
	return cmp.Or(best, reply)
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

// format1JSON takes the whole reply, or else the last value that fits among its prose and fences.
func format1JSON(reply llm.Reply, schema *chains.Schema) (any, error) {
	text, first := reply.Message.Content, &chains.Scope{Format1: true}
	if value, err := first.DecodeJSON([]byte(text)); err == nil {
		return value, schema.Check(value)
	}
	if reply.Stop == llm.StopLength {
		return nil, errCut
	}
	for _, candidate := range slices.Backward(embeddedJSON(text)) {
		if value, err := first.DecodeJSON([]byte(candidate)); err == nil && schema.Check(value) == nil {
			return value, nil
		}
	}
	return nil, errors.New("it holds no JSON that fits")
}

// readInFormat1 gives a frame that began in format 1 the numbers that it then had in its input and variables.
func (f *frame) readInFormat1(host Host, first *chains.Task) {
	if host.Format1(StepStarted{Place: Place{f.at.step(first.ID, 1)}}) {
		f.scope.Input = chains.InFormat1(f.scope.Input)
		f.scope.Vars, _ = chains.InFormat1(f.scope.Vars).(map[string]any)
	}
}
