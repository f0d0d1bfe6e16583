package providers

import (
	"fmt"
	"strings"
)

// note is what the model is told after the conversation. It counts the
// empty replies, since the same request is likely to get the same reply.
func (j *job) note(more ...string) string {
	notes := []string{j.req.Nudge}
	if j.emptyReplies > 0 {
		wanted := "Give your answer now"
		if len(j.req.Tools) > 0 {
			wanted = "Make a tool call or give your answer now"
		}
		notes = append(notes, fmt.Sprintf("Your reply was empty (attempt %d). %s, outside your thinking.", j.emptyReplies, wanted))
	}
	return strings.Join(nonEmpty(append(notes, more...)...), "\n\n")
}
