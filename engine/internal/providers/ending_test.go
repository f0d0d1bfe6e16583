package providers

import (
	"errors"
	"strings"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func TestEveryEarlyEndIsReported(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		for reason, want := range map[string]llm.Stop{
			"stop": "", "eos": "", "length": llm.StopLength, "model_context_window_exceeded": llm.StopLength,
			"content_filter": llm.StopRefusal, "SAFETY": llm.StopRefusal, "RECITATION": llm.StopRefusal, "refusal": llm.StopRefusal,
		} {
			f.turns = []turn{{text: []string{"half"}, finish: reason}}
			equal(t, reason, f.ask(llm.Request{}).Stop, want)
		}
		for _, reason := range []string{"unload", "timeout", "cancelled", "other"} {
			f.turns = []turn{{text: []string{"half"}, finish: reason}}
			failsWith(t, f.try(llm.Request{}).err, reason)
		}
	})
}

func TestAStreamWithNoFinishIsNotWhole(t *testing.T) {
	calling := func(arguments string) string {
		return event(object{"choices": []object{{"delta": object{"tool_calls": []object{{"function": object{"name": "a", "arguments": arguments}}}}}}})
	}
	for _, broken := range []turn{{text: []string{"half"}, raw: done}, {raw: calling(`{"path":"a`) + done}} {
		o := newFake(t, openaiType, broken, says("whole")).ask(llm.Request{})
		equal(t, "reply", [2]string{o.text, describeCalls(o.Message)}, [2]string{"whole", ""})
	}
	counted := turn{text: []string{"all"}, raw: event(object{"usage": object{"prompt_tokens": 1}}) + done}
	equal(t, "closed by its counts", newFake(t, openaiType, counted).ask(llm.Request{}).text, "all")
	equal(t, "a whole call", describeCalls(newFake(t, openaiType, turn{raw: calling("{}") + done}).ask(llm.Request{}).Message), "a{}")
}

func TestAResponseThatCompletesIncompleteIsCut(t *testing.T) {
	const text = `{"type":"response.output_text.delta","delta":"half"}`
	for _, events := range [][]string{
		{text, `{"type":"response.completed","response":{"status":"incomplete"}}`},
		{text, `{"type":"response.output_item.done","item":{"type":"message","status":"incomplete"}}`, `{"type":"response.completed"}`},
	} {
		f := newPreset(t, "openai", "gpt-5", turn{})
		withResponses(t, f, events...)
		equal(t, events[1], f.ask(llm.Request{}).Stop, llm.StopLength)
	}
}

func TestAPromptThatTheServerCutFails(t *testing.T) {
	counts := event(object{"choices": []object{{"finish_reason": "stop"}}, "usage": object{"prompt_tokens": 4096}}) + done
	f := newFake(t, openaiType, turn{text: []string{"ok"}, raw: counts})
	err := f.try(llm.Request{Messages: []*llm.Message{user(filler(9000))}}).err
	failsWith(t, err, "read only 4096")
	equal(t, "overflow", errors.Is(err, llm.ErrOverflow), true)
	equal(t, "a prompt of that size", f.ask(llm.Request{Messages: []*llm.Message{user(filler(4200))}}).text, "ok")
}

func TestMessagesThatShiftLeavesOutAreAnnounced(t *testing.T) {
	f := newFake(t, openaiType, says("ok"))
	req := llm.Request{Shift: true, TokenLimit: 1000, Messages: []*llm.Message{user(filler(2000)), assistant("a"), user("b")}}
	holds(t, strings.Join(f.ask(req).notices, ""), "does not see 2 of its earliest messages")
	equal(t, "the same cut again", f.ask(req).notices, nil)
}
