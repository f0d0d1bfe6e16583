package chat

import (
	"fmt"
	"strings"

	"github.com/catena/catena/engine/session"
)

// showReuse says what a resumed run took from earlier work, and what it did afresh.
func (v *view) showReuse(result session.Result) {
	reuse := result.Reuse
	if reuse == nil {
		return
	}
	text := fmt.Sprintf("Reused: %s. Done afresh: %s.", describeWork(reuse.Reused), describeWork(reuse.Fresh))
	if reuse.From != "" {
		text = fmt.Sprintf("Run %s was made from %s. %s", result.Run, reuse.From, text)
	}
	v.note(plain, text)
}

func describeWork(work session.Counts) string {
	var parts []string
	add := func(n int, one, many string) {
		if n == 1 {
			parts = append(parts, "1 "+one)
		} else if n > 1 {
			parts = append(parts, fmt.Sprint(n, " ", many))
		}
	}
	add(work.Replies, "reply", "replies")
	add(work.Calls, "tool call", "tool calls")
	add(work.Answers, "answer", "answers")
	if parts == nil {
		return "nothing"
	}
	return strings.Join(parts, ", ")
}
