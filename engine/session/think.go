package session

import (
	"cmp"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/config"
)

// thinkApplies holds for a chain that reads the level. A variable of the chain's own keeps the id "think".
func thinkApplies(now situation) bool {
	if now.graph == nil {
		return false
	}
	_, declared := now.graph.Var(SelectThink)
	return !declared && now.graph.ReadsThink()
}

func offerThink(_ *Session, now situation) (value string, choices []Choice) {
	value = now.opts.Think
	if settings, err := now.folder.LoadFor(now.opts.Dir); err == nil { // the next turn says why not
		value = cmp.Or(value, settings.Get(config.DefaultThink, now.opts.Dir))
	}
	choices = []Choice{{"auto", "Think auto", "Leave it to the model"}}
	for _, level := range []string{"off", "minimal", "low", "medium", "high", "xhigh"} {
		choices = append(choices, Choice{Value: level, Name: "Think " + level})
	}
	level, _ := chains.ParseThink(value) // a settings file may spell it another way
	return cmp.Or(level, "auto"), choices
}
