package session

import (
	"context"
	"fmt"

	"github.com/catena/catena/engine/llm"
)

func describeCost(_ context.Context, s *Session, _ string) (string, error) {
	paid := s.state.Paid()
	text := fmt.Sprintf("This session's cost is %v, for %d tokens.\n\n- In: %d", paid.Cost(), paid.Tokens(), paid.Input)
	if paid.CacheRead+paid.CacheWrite > 0 {
		text += fmt.Sprintf(", of which %d were read from the cache and %d written to it", paid.CacheRead, paid.CacheWrite)
	}
	text += fmt.Sprintf("\n- Out: %d", paid.Output)
	if paid.Cost().Known {
		return text, nil
	}
	if paid.USD.Nano > 0 {
		text += fmt.Sprintf("\n- The replies that have a price: %v", llm.Cost{Nano: paid.USD.Nano, Known: true})
	}
	return text + "\n\n`catena model set-price MODEL --input USD --output USD` gives later replies a price.", nil
}
