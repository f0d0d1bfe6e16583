package providers

import (
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
)

const (
	openThink, closeThink     = "<think>", "</think>"
	openThinking, openThought = "<thinking>", "<thought>"
)

// thoughtTags are the marks between which a family of models thinks.
type thoughtTags struct{ open, end string }

var allThoughtTags = []thoughtTags{
	{openThink, closeThink},
	{openThinking, "</thinking>"},
	{openThought, "</thought>"},
	{"<seed:think>", "</seed:think>"},
	{"<mm:think>", "</mm:think>"},                 // MiniMax
	{"[THINK]", "[/THINK]"},                       // Mistral
	{"◁think▷", "◁/think▷"},                       // Kimi
	{"<|channel>thought", "<channel|>"},           // Gemma
	{"<|channel|>analysis<|message|>", "<|end|>"}, // Harmony
}

// closers are the tags that end the thought. A model that was trained on <think> may close the longer tag with it.
func (tags thoughtTags) closers() []string {
	if tags.open == openThinking {
		return []string{tags.end, closeThink}
	}
	return []string{tags.end}
}

// answerHeads are what Harmony puts before an answer.
var answerHeads = []string{harmonyStart + "<|channel|>final<|message|>", "<|channel|>final<|message|>"}

// opensThought reports whether a model's chat template writes the opening tag
// into the prompt. A server with no reasoning parser then sends only the closing one.
func opensThought(req *wire.Request) bool {
	return req.Think != "off" && wire.ContainsAny(strings.ToLower(req.Model.Name),
		"deepseek-r1", "deepseek-v3", "qwq", "qwen3.5", "qwen3.6", "think", "reason", "glm-", "minimax", "nemotron")
}

// startsThought says whether a reply opens with a thought, and in which tags.
func startsThought(text string) (thoughtTags, verdict) {
	for _, tags := range allThoughtTags {
		if found := tags.start(text); found != no {
			return tags, found
		}
	}
	return thoughtTags{}, no
}

// start says whether a reply opens with the tag, and not with a sentence about it.
func (tags thoughtTags) start(text string) verdict {
	rest, found := strings.CutPrefix(text, tags.open)
	switch {
	case !found:
		return startsWith(text, tags.open)
	case rest == "" || rest == " ":
		return maybe
	case rest[0] == ',', rest[0] == ' ' && 'a' <= rest[1] && rest[1] <= 'z':
		return no
	}
	return yes
}

// opensSpan reports whether text ends with the backtick that starts a code span.
func opensSpan(text string) bool { return strings.HasSuffix(text, " `") }

// endsThought says whether a closing tag that nothing opened ends the model's
// thinking, given the reply's text before and after it. Taking it so removes all
// that came before from the answer, so any doubt leaves it as text.
//
// It does when nothing comes before it; when it stands as templates have it, on
// a line of its own with a blank line after; and, from a model whose template is
// known to open the tag, also when it is joined to the words before it.
func endsThought(before, after string, opened bool) verdict {
	words := strings.TrimRight(before, " \t\r\n")
	switch {
	case words == "":
		return startsAnswer(after, "")
	case strings.Contains(before, openThink), inCode(before), inQuotes(before), strings.HasSuffix(words, ":"):
		return no
	case opened && !strings.HasSuffix(before, " "):
		return startsAnswer(after, "")
	case strings.HasSuffix(before, "\n"):
		return startsAnswer(after, "\n\n")
	}
	return no
}

// startsAnswer says whether text starts with lead, and is not the rest of a sentence about the tag.
func startsAnswer(text, lead string) verdict {
	rest, found := strings.CutPrefix(text, lead)
	switch {
	case !found:
		return startsWith(text, lead)
	case rest == "":
		return maybe
	case lead == "" && strings.ContainsAny(rest[:1], " .,;:)'"):
		return no
	}
	return yes
}

// inCode reports whether Markdown text ends inside a code block or span.
func inCode(text string) bool {
	return strings.Count(text, fence)%2 == 1 || strings.Count(text, "~~~")%2 == 1 ||
		strings.Count(strings.ReplaceAll(lastLine(text), fence, ""), "`")%2 == 1
}

func inQuotes(text string) bool { return strings.Count(lastLine(text), `"`)%2 == 1 }

func lastLine(text string) string { return text[strings.LastIndexByte(text, '\n')+1:] }
