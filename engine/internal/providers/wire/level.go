package wire

import (
	"fmt"
	"slices"

	"github.com/catena/catena/engine/llm"
)

var levels = []llm.Think{"off", "minimal", "low", "medium", "high", "xhigh"}

// NearestLevel gives the level of thought closest to the one wanted among those
// that a model takes, and of two the higher. It never gives "off", which each
// protocol spells in its own way, and gives "" if the model takes no level.
func NearestLevel(wanted llm.Think, takes func(llm.Think) bool) llm.Think {
	at := slices.Index(levels, wanted)
	for distance := range levels {
		for _, i := range []int{at + distance, at - distance} {
			if i > 0 && i < len(levels) && takes(levels[i]) {
				return levels[i]
			}
		}
	}
	return ""
}

// LevelNotice says that a model refused a level of thought, and which it gets instead, if any.
func LevelNotice(model string, wanted, sent llm.Think) string {
	if sent == "" {
		return fmt.Sprintf("%s does not take the thinking level %s, so it gets no level.", model, wanted)
	}
	return fmt.Sprintf("%s does not take the thinking level %s, so it gets %s.", model, wanted, sent)
}
