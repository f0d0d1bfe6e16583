package gemini

import (
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

type thinkingConfig struct {
	Show   bool   `json:"includeThoughts,omitempty"`
	Budget *int   `json:"thinkingBudget,omitempty"`
	Level  string `json:"thinkingLevel,omitempty"`
}

func (c thinkingConfig) isOff() bool { return c.Budget != nil && *c.Budget == 0 }

func (c thinkingConfig) level() llm.Think { return llm.Think(strings.ToLower(c.Level)) }

var levels = [...]llm.Think{"minimal", "low", "medium", "high", "xhigh"}

// A levelSet holds some of the levels. Each model takes a choice of its own, which its listing does not give.
type levelSet [len(levels)]bool

func (s *levelSet) add(level llm.Think) { s[slices.Index(levels[:], level)] = true }

func (s *levelSet) has(level llm.Think) bool {
	i := slices.Index(levels[:], level)
	return i >= 0 && s[i]
}

func thinking(level llm.Think, model string, q quirks) thinkingConfig {
	config := thinkingConfig{Show: level != "off"}
	pro := strings.Contains(model, "-pro") // these cannot stop thinking
	switch {
	case level == "":
	case !beforeThree(model):
		takes := func(l llm.Think) bool { return !q.refused.has(l) && (l != "minimal" || !pro) }
		config.Level = strings.ToUpper(string(wire.NearestLevel(level, takes)))
	case !q.noBudget:
		budget := map[llm.Think]int{"minimal": 512, "low": 2048, "medium": 8192, "high": 16384, "xhigh": 24576}[level]
		if pro {
			budget = max(budget, 128)
		}
		config.Budget = &budget
	}
	return config
}
