package conformance

import (
	"fmt"
	"testing"

	"github.com/catena/catena/engine/llm"
)

func failedResponse(code, reason string) reply {
	return reply{raw: data(`{"type":"response.failed","response":{"status":"failed","error":{"code":%q,"message":%q}}}`, code, reason)}
}

// counted returns how many requests the server has had since.
func (s *server) counted() *int {
	requests := new(0)
	s.veto = func(node) string { *requests++; return "" }
	return requests
}

func TestAFailedResponseIsSortedByItsCode(t *testing.T) {
	for code, want := range map[string]int{"server_error": 3, "invalid_prompt": 1, "invalid_base64_image": 1, "data_residency_mismatch": 1} {
		s := newServer(t, responses())
		requests := s.counted()
		_, err := s.try(failedResponse(code, "It cannot be done."), llm.Request{})
		holds(t, fmt.Sprint(err), "It cannot be done.")
		equal(t, "requests after "+code, *requests, want)
	}
}

func TestAFailedResponsesWaitIsHonoured(t *testing.T) {
	_, err := newServer(t, responses()).try(failedResponse("rate_limit_exceeded", "Rate limit reached for m. Please try again in 6m0s."), llm.Request{})
	holds(t, fmt.Sprint(err), "Try again in 6m0s, at")
}

func TestAFlaggedPromptIsARefusalAndIsSentOnce(t *testing.T) {
	const reason = "Your input was flagged."
	for name, c := range map[string]struct {
		dialect
		reply
	}{
		"policy in a stream": {responses(), failedResponse("bio_policy", reason)},
		"prompt in a stream": {responses(), failedResponse("invalid_prompt", reason)},
		"Azure's filter":     {completions(), reply{fail: openaiFailure(400, "content_filter", reason)}},
		"OpenRouter's 403":   {completions(), reply{fail: failure{status: 403, body: `{"error":{"code":403,"message":"` + reason + `"}}`}}},
	} {
		s := newServer(t, c.dialect)
		requests := s.counted()
		equal(t, name, s.mend(c.reply, llm.Request{}).Stop, llm.StopRefusal)
		equal(t, name+": requests", *requests, 1)
	}
}

func phased(phase, text string) string {
	item := fmt.Sprintf(`"item":{"type":"message","phase":%q}`, phase)
	return data(`{"type":"response.output_item.added",%s}`, item) + data(`{"type":"response.output_text.delta","delta":%q}`, text) +
		data(`{"type":"response.output_item.done",%s}`, item)
}

func TestCommentaryIsNoPartOfAFinalAnswer(t *testing.T) {
	s := newServer(t, responses())
	completed := data(`{"type":"response.completed"}`)
	o := s.ask(reply{raw: phased("commentary", `{"n":0}`) + phased("final_answer", `{"n":1}`) + completed}, llm.Request{})
	equal(t, "thought and answer", o.thought+"|"+o.Message.Content, `{"n":0}|{"n":1}`)
	s.ask(says("ok"), llm.Request{Messages: append(answered(t, []*llm.Message{user("go")}, o.Message), user("more"))})
	holds(t, s.body, `"content":"{\"n\":0}","phase":"commentary"},{"type":"message","role":"assistant","content":"{\"n\":1}","phase":"final_answer"}`)

	const item = `"item":{"type":"function_call","call_id":"a","name":"fs__read","arguments":"{}"}`
	call := data(`{"type":"response.output_item.added",%s}`, item) + data(`{"type":"response.output_item.done",%s}`, item)
	for _, rest := range []string{call, ""} {
		o = s.ask(reply{raw: phased("commentary", "Looking.") + rest + completed}, llm.Request{Tools: readTool()})
		equal(t, "commentary with no answer", o.thought+"|"+o.Message.Content, "|Looking.")
	}
}
