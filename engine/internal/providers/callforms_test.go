package providers

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

const readsA = `fs.read{"path":"a"}`

// familyCalls each read "a", in the tags of a chat template.
var familyCalls = map[string]string{
	"Hermes, loose": `<tool_call>{'name': 'fs__read', 'arguments': {'path': 'a',}}</tool_call><|im_end|>`,
	"Qwen":          "<tool_call>\n<function=fs__read>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>",
	"GLM":           "<tool_call>fs__read\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n</tool_call>",
	"Mistral, old":  `[TOOL_CALLS] [{"name": "fs__read", "arguments": {"path": "a"}, "id": "abcdefghi"}]`,
	"Mistral":       `[TOOL_CALLS]fs__read[ARGS]{"path": "a"}`,
	"Mistral, id":   `[TOOL_CALLS]fs__read[CALL_ID]abcdefghi[ARGS]{"path": "a"}</s>`,
	"Llama":         `<|python_tag|>{"name": "fs__read", "parameters": {"path": "a"}}<|eom_id|>`,
	"DeepSeek 3":    "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>fs__read\n```json\n{\"path\": \"a\"}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
	"DeepSeek 3.1":  `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>fs__read<｜tool▁sep｜>{"path": "a"}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
	"DeepSeek 3.2": "<｜DSML｜function_calls>\n<｜DSML｜invoke name=\"fs__read\">\n<｜DSML｜parameter name=\"path\" string=\"true\">a</｜DSML｜parameter>\n" +
		"</｜DSML｜invoke>\n</｜DSML｜function_calls>",
	"Kimi":          `<|tool_calls_section_begin|><|tool_call_begin|>functions.fs__read:0<|tool_call_argument_begin|>{"path": "a"}<|tool_call_end|><|tool_calls_section_end|>`,
	"Gemma 4":       `<|tool_call>call:fs__read{path:<|"|>a<|"|>}<tool_call|>`,
	"FunctionGemma": `<start_function_call>call:fs__read{path:<escape>a<escape>}<end_function_call>`,
	"Harmony":       `<|start|>assistant<|channel|>commentary to=functions.fs__read <|constrain|>json<|message|>{"path":"a"}<|call|>`,
	"Harmony, role": `<|start|>assistant to=functions.fs__read<|channel|>commentary json<|message|>{"path":"a"}`,
	"MiniMax":       "<minimax:tool_call>\n<invoke name=\"fs__read\">\n<parameter name=\"path\">a</parameter>\n</invoke>\n</minimax:tool_call>",
	"LFM":           `<|tool_call_start|>[fs__read(path="a")]<|tool_call_end|>`,
}

func wholeAndByLetter(text string) [][]string { return [][]string{{text}, strings.Split(text, "")} }

func TestEachFamilysCallsAreUnderstood(t *testing.T) {
	f, req := newFake(t, openaiType), llm.Request{Tools: tools("fs.read")}
	for family, written := range familyCalls {
		for _, chunks := range wholeAndByLetter("Looking. " + written + "\n" + written) {
			f.turns = []turn{says(chunks...)}
			o := f.ask(req)
			equal(t, family, [2]string{o.text, describeCalls(o.Message)}, [2]string{"Looking. ", readsA + " " + readsA})
		}
		f.turns = []turn{{think: "I should look.\n" + written}}
		equal(t, family+" in thought", describeCalls(f.ask(req).Message), readsA)
	}
	for written, want := range map[string]string{
		`[fs__read(path='a'), fs.read()]`:                                   readsA + " fs.read{}",
		"```tool_code\nfs__read(path=\"a\")\n```":                           readsA,
		"<tool_call>fs__read</tool_call>":                                   "fs.read{}",
		"<|channel|>analysis<|message|>Hm.<|end|>" + familyCalls["Harmony"]: readsA,
	} {
		for _, chunks := range wholeAndByLetter(written) {
			f.turns = []turn{says(chunks...)}
			equal(t, written, describeCalls(f.ask(req).Message), want)
		}
	}
}

func TestCallsThatAreOnlyShownOrMusedAboutDoNotRun(t *testing.T) {
	f, req := newFake(t, openaiType), llm.Request{Tools: tools("fs.read")}
	texts := []string{`[fs__read("a")]`, `[fs__read(path=name)]`, `fs__read(path="a")`, "```python\n[fs__read(path='a')]\n```", "[fs__read](docs.md)"}
	for _, written := range familyCalls {
		texts = append(texts, "It writes "+written, "For example:\n"+written, "Do not run this.\n"+written, "```\n"+written+"\n```",
			"For example:\n"+written+"\n"+written, written+"\nis the form.", strings.ReplaceAll(written, "fs__read", "other"))
		for _, thought := range []string{"Maybe this.\n" + written, "I won't do this.\n" + written, written + "\nNo, better not."} {
			o := newFake(t, openaiType, turn{think: thought}, says("yes")).ask(req)
			equal(t, thought, [2]string{o.text, describeCalls(o.Message)}, [2]string{"yes", ""})
		}
		f.turns = []turn{{think: written, text: []string{"yes"}}}
		equal(t, "before an answer", describeCalls(f.ask(req).Message), "")
	}
	for _, text := range texts {
		for _, chunks := range wholeAndByLetter(text) {
			f.turns = []turn{says(chunks...)}
			o := f.ask(req)
			equal(t, "reply", [2]string{o.text, describeCalls(o.Message)}, [2]string{text, ""})
		}
	}
}

func TestCutProseAboutATagIsKept(t *testing.T) {
	const text = "[TOOL_CALLS] is the token with whi"
	f := newFake(t, openaiType, turn{text: []string{text}, finish: "length"})
	equal(t, "reply", f.ask(llm.Request{Tools: tools("fs.read")}).text, text)
}

func TestACallCutAnywhereHasAllItsArgumentsOrNone(t *testing.T) {
	texts := []string{
		"<tool_call><function=fs__read><parameter=path>b\n<parameter=n>1</parameter></function></tool_call>",
		"<tool_call>fs__read<arg_key>path</arg_key><arg_key>n</arg_key><arg_value>1</arg_value></tool_call>",
	}
	for _, written := range familyCalls {
		for end := range written {
			texts = append(texts, written[:end])
		}
	}
	offered := tools("fs.read")
	for _, text := range texts {
		calls := parseTextCalls(text, offered)
		nameCalls(calls, offered, map[string]bool{})
		for _, made := range calls {
			if args := made.Function.Arguments; json.Valid([]byte(args)) && args != `{"path":"a"}` {
				t.Errorf("%s gave %s", text, args)
			}
		}
	}
}

func TestStrayTokensAreTakenOffAProperCall(t *testing.T) {
	f := newFake(t, openaiType, turn{calls: []llm.ToolCall{
		call("a", "fs__read<|channel|>commentary", `"{\"path\":\"a\"}"`), call("b", "functions.fs__read", `{"path":"a"}<|call|>`), call("c", "other:1", "{}"),
	}})
	equal(t, "calls", describeCalls(f.ask(llm.Request{Tools: tools("fs.read")}).Message), readsA+" "+readsA+" other:1{}")
}

func TestEachFamilysThoughtIsHidden(t *testing.T) {
	f := newFake(t, openaiType)
	wants := map[string][2]string{
		"<|channel|>analysis<|message|>hmm<|end|><|start|>assistant<|channel|>final<|message|>yes": {"hmm", "yes"},
		"<|channel|>final<|message|>yes":         {"", "yes"},
		"<thinking>hmm</think>\nyes </thinking>": {"hmm", "yes </thinking>"},
		"<thinking>a `</think>` b</thinking>yes": {"a `</think>` b", "yes"},
	}
	for _, tags := range allThoughtTags {
		wants[tags.open+"\nhmm"+tags.end+"\nyes"] = [2]string{"\nhmm", "yes"}
		for _, prose := range []string{tags.open + " opens it, and " + tags.end + " ends it.", "Write " + tags.open + "x" + tags.end + "."} {
			wants[prose] = [2]string{"", prose}
		}
	}
	for text, want := range wants {
		for _, chunks := range wholeAndByLetter(text) {
			f.turns = []turn{says(chunks...)}
			o := f.ask(llm.Request{})
			equal(t, text, [2]string{o.thought, o.text}, want)
		}
	}
}
