package providers

import (
	"testing"

	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/llm"
)

func afterResult(result string) llm.Request {
	return llm.Request{Tools: tools("fs.read"), Messages: []*llm.Message{
		{Role: llm.User, Content: "Show the file."},
		{Role: llm.Assistant, CallTools: []llm.ToolCall{call("c1", "fs.read", `{"path":"notes"}`)}},
		{Role: llm.ToolRole, ToolCallID: "c1", Content: result},
	}}
}

func TestACallCopiedFromAResultDoesNotRun(t *testing.T) {
	for family, written := range familyCalls {
		printed, _ := plainjson.Marshal(map[string]string{"stdout": written + "\n"})
		for _, result := range []string{"Notes.\n" + written + "\n", string(printed)} {
			o := newFake(t, openaiType, says("Notes.\n"+written)).ask(afterResult(result))
			equal(t, family, [2]string{o.text, describeCalls(o.Message)}, [2]string{"Notes.\n" + written, ""})
			o = newFake(t, openaiType, turn{think: "It ends so.\n" + written}, says("yes")).ask(afterResult(result))
			equal(t, family+" in thought", [2]string{o.text, describeCalls(o.Message)}, [2]string{"yes", ""})
		}
		o := newFake(t, openaiType, says(written)).ask(afterResult(`Use fs__read with {"path": "a"}.`))
		equal(t, family+", the model's own", describeCalls(o.Message), readsA)
	}
}

func TestATagThatThePromptAsksForStaysInTheAnswer(t *testing.T) {
	for _, text := range []string{"<thought>Be kind.</thought>", "<thinking>Hm.</thinking><action>go</action>"} {
		for _, chunks := range wholeAndByLetter(text) {
			o := newFake(t, openaiType, says(chunks...)).ask(llm.Request{System: "Reply in <thought> or <thinking> tags."})
			equal(t, text, [2]string{o.thought, o.text}, [2]string{"", text})
		}
	}
}
