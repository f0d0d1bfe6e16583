package conversation

import (
	"fmt"
	"strings"

	"github.com/catena/catena/engine"
)

// Title names a turn by the start of what was typed, or else by its chain.
func Title(started engine.RunStarted) string {
	const maxRunes = 72
	var words []string
	if started.Typed != "" {
		started.Prompt = engine.Prompt{{Text: started.Typed}}
	}
	for _, part := range started.Prompt {
		words = append(words, strings.Fields(fmt.Sprintf("%.500s", part.Text))...)
	}
	title := []rune(strings.Join(words, " "))
	switch {
	case len(title) == 0:
		return started.Chain
	case len(title) > maxRunes:
		return string(title[:maxRunes-1]) + "…"
	}
	return string(title)
}
