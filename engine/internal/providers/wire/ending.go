package wire

import (
	"fmt"
	"strings"

	"github.com/catena/catena/engine/llm"
)

// Ending reads a server's reason for ending a reply. Gateways pass on each
// other's words, so all protocols share the one list. A reason that is not on
// it is an error: nothing says that such a reply is whole.
func Ending(reason string) (llm.Stop, error) {
	switch reason = strings.ToLower(reason); reason {
	case "stop", "end_turn", "stop_sequence", "eos", "eos_token", "end", "complete", "completed",
		"tool_calls", "tool_call", "tool_use", "function_call":
		return "", nil
	case "length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded", "pause_turn", "continuation":
		return llm.StopLength, nil
	case "content_filter", "content_filtered", "refusal", "guardrail_intervened", "sensitive",
		"safety", "recitation", "language", "blocklist", "prohibited_content", "spii", "escalation", "model_armor",
		"image_safety", "image_prohibited_content", "image_recitation":
		return llm.StopRefusal, nil
	}
	return "", &Error{Kind: Transient, Reason: fmt.Sprintf("the server ended the reply with %.40q", reason)}
}

// Refusal makes a [Result.Refusal] of the parts that a server gave.
func Refusal(category, explanation string) string {
	if category == "" || explanation == "" {
		return tidy(category + explanation)
	}
	return tidy(category + ": " + explanation)
}
