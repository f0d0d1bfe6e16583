package chains_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/catena/catena/chains"
)

func TestEachKindOfTaskHasItsOwnShapeWithoutColour(t *testing.T) {
	const chain = `{"tasks": [
		{"id": "plain", "handler": "noop", "next": "model"},
		{"id": "model", "handler": "prompt_to_string", "next": "agent"},
		{"id": "agent", "handler": "agent", "next": "tool"},
		{"id": "tool", "handler": "tools", "tools": {"name": "echo"}, "next": "question"},
		{"id": "question", "handler": "ask", "next": "error"},
		{"id": "error", "handler": "raise_error"}]}`
	for format, c := range map[string]struct {
		shape string
		want  int
	}{
		"mermaid": {`(?m)^  n\d+([^\w" ]+)"[^"]*"([^\w:\n]+)`, 6},
		"dot":     {`", (shape=\w+(?:, peripheries=2)?), style=filled()`, 5},
		"svg":     {`class="icon"[^>]* d="([^"]+)"()`, 5},
	} {
		shapes := map[string]bool{}
		for _, found := range regexp.MustCompile(c.shape).FindAllStringSubmatch(drawn(t, chain, format, chains.Options{}), -1) {
			shapes[found[1]+found[2]] = true
		}
		if len(shapes) != c.want {
			t.Errorf("%s has the shapes %v, want %d", format, shapes, c.want)
		}
	}
}

func TestAPictureHasATitleAndWordsInPlaceOfPatterns(t *testing.T) {
	const chain = `{"description": "Sorts mail. Not shown.", "tasks": [
		{"id": "look", "handler": "eval", "expr": "text(input)", "transition": {"branches": [
			{"if": "output matches '(?i)v[i1]agra'", "goto": "spam"},
			{"if": "len(output) > 9", "goto": "spam"},
			{"operator": "contains", "when": "$$$", "description": "It promises money", "goto": "spam"},
			{"operator": "default", "goto": "end"}]}},
		{"id": "spam", "description": "Drop it, e.g. as spam. Not shown.", "handler": "noop"}]}`
	texts := textsOfSVG(t, drawn(t, chain, "svg", chains.Options{}))
	for _, want := range []string{"drawn.json", "Sorts mail", "Drop it, e.g. as spam", "if len(output) > 9", "It promises money"} {
		if !slices.Contains(texts, want) {
			t.Errorf("%q is not among %q", want, texts)
		}
	}
	for _, format := range []string{"mermaid", "dot", "svg"} {
		if picture := drawn(t, chain, format, chains.Options{}); strings.Contains(picture, "matches") || !strings.Contains(picture, "drawn.json") {
			t.Errorf("want a title and no pattern:\n%s", picture)
		}
	}
}
