package providers

import (
	"slices"
	"strings"

	"github.com/catena/catena/engine/llm"
)

// echoesResult reports whether text that looks like a call was copied from a tool's result.
// A model that is asked to show a file or a page ends with whatever that ends with.
func echoesResult(text string, messages []*llm.Message) bool {
	// A copy may be laid out anew or fenced, and a command's output is escaped as JSON.
	bare := strings.NewReplacer(fence+"json", "", fence, "", `\\`, "", `\n`, "", `\r`, "", `\t`, "", `\`, "", " ", "", "\n", "", "\r", "", "\t", "")
	text = bare.Replace(text)
	return slices.ContainsFunc(messages, func(m *llm.Message) bool {
		return m.Role == llm.ToolRole && strings.Contains(bare.Replace(m.Content), text)
	})
}

// isAskedFor reports whether a thought's tag is a plain word that the conversation itself
// uses. Then it is the form of the answer, which a chain may go on to read.
func (tags thoughtTags) isAskedFor(messages []*llm.Message) bool {
	return (tags.open == openThinking || tags.open == openThought) &&
		slices.ContainsFunc(messages, func(m *llm.Message) bool { return strings.Contains(m.Content, tags.open) })
}
