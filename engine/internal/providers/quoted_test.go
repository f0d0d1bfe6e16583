package providers

import (
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func TestAClosingTagInsideAnAnswerIsText(t *testing.T) {
	f := newFake(t, openaiType)
	f.models = append(f.models, installed{name: "QwQ-32B"})
	for text, models := range map[string][]string{
		"It ends with </think> and goes on.": {"m", "QwQ-32B"},
		"It ends with </think>":              {"m", "QwQ-32B"},
		"</think> ends the thought.":         {"m", "QwQ-32B"},
		"The tag (</think>) is last.":        {"m", "QwQ-32B"},
		"The tag is:\n</think>\n\nMind it.":  {"m", "QwQ-32B"},
		"```\nx\n</think>\n\ny\n```":         {"m", "QwQ-32B"},
		`{"tag": "a</think>b"}`:              {"m", "QwQ-32B"},
		"Cut at\n</think>":                   {"m", "QwQ-32B"},
		"<think> and </think> are its tags.": {"m", "QwQ-32B"},
		"left</think>right":                  {"m"},
		"one\n</think>\ntwo":                 {"m"},
	} {
		for _, model := range models {
			for _, chunks := range chunkings(text) {
				f.turns = []turn{says(chunks...)}
				o := f.ask(llm.Request{Models: []string{model}})
				equal(t, model+encode(chunks), [2]string{o.thought, o.text}, [2]string{"", text})
			}
		}
	}
}

func TestAThoughtMayQuoteItsClosingTag(t *testing.T) {
	f := newFake(t, openaiType)
	for _, chunks := range chunkings("<think>They ask of `</think>` here.</think>yes") {
		f.turns = []turn{says(chunks...)}
		o := f.ask(llm.Request{})
		equal(t, encode(chunks), [2]string{o.thought, o.text}, [2]string{"They ask of `</think>` here.", "yes"})
	}
}

func TestATemplateThatOpensTheTagStillWorks(t *testing.T) {
	f := newFake(t, openaiType)
	f.models = append(f.models, installed{name: "GLM-4.7"})
	req := llm.Request{Models: []string{"GLM-4.7"}}
	for _, chunks := range chunkings("Hmm.</think>yes") {
		f.turns = []turn{says(chunks...)}
		o := f.ask(req)
		equal(t, encode(chunks), [2]string{o.thought, o.text}, [2]string{"Hmm.", "yes"})
	}
	f.turns = []turn{{think: "parsed", text: []string{"a</think>b"}}}
	equal(t, "from a server that splits thought off", f.ask(req).text, "a</think>b")
	f.turns = []turn{{text: []string{"Hmm.\n</think>\n\n"}, calls: []llm.ToolCall{call("a", "read", "{}")}}}
	equal(t, "before a call", f.ask(llm.Request{}).thought, "Hmm.\n")
}

func TestQuotedCallsNeitherRunNorVanish(t *testing.T) {
	const written = `{"name":"fs__read","arguments":{}}`
	const tagged = "<tool_call>" + written + "</tool_call>"
	f := newFake(t, openaiType)
	for _, text := range []string{
		"Qwen writes " + tagged,
		"Qwen writes " + tagged + " to read.",
		tagged + " is a call.",
		"First\n" + tagged + "\nThen a result comes.",
		"A call looks like this:\n\n" + tagged,
		"For example:\n```json\n" + written + "\n```",
		"```xml\n" + tagged + "\n```",
		"> " + tagged,
		"Llama writes <function=fs__read>{}</function>",
		`<tool_call>{"name":"fs__read", ...}</tool_call> is the form.`,
	} {
		for _, chunks := range [][]string{{text}, strings.Split(text, "")} {
			f.turns = []turn{says(chunks...)}
			o := f.ask(llm.Request{Tools: tools("fs.read")})
			equal(t, "reply", [2]string{o.text, describeCalls(o.Message)}, [2]string{text, ""})
		}
	}
	for _, text := range []string{tagged + " is a ca", `Qwen writes <tool_call>{"name":"fs__re`} {
		f.turns = []turn{{text: []string{text}, finish: "length"}}
		equal(t, "cut short", f.ask(llm.Request{Tools: tools("fs.read")}).text, text)
	}
}
