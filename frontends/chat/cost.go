package chat

import (
	"fmt"

	"github.com/catena/catena/engine/llm"
)

// cost gives "$0.02" or "cost unknown".
func cost(c llm.Cost) string {
	if !c.Known {
		return "cost unknown"
	}
	return c.String()
}

// paidStatus is the status line's word on what has been paid for so far, or "".
func paidStatus(paid llm.Usage) string {
	if paid == (llm.Usage{}) {
		return ""
	}
	return fmt.Sprintf(" · %s tokens · %s", thousands(paid.Tokens()), cost(paid.Cost()))
}
