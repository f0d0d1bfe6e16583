package ollama

import (
	"slices"

	"github.com/ollama/ollama/api"

	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// thinkControls gives a model's named levels, and whether its thinking cannot be turned off.
func thinkControls(shown *api.ShowResponse, architecture string) (levels []string, always bool) {
	switch {
	case shown.Thinking != nil:
		for _, value := range shown.Thinking.Values {
			if level, ok := value.(string); ok {
				levels = append(levels, level)
			}
		}
		return levels, len(shown.Thinking.Values) > 0 && !shown.Thinking.Supports(false)
	case architecture == "gptoss": // older servers list no levels, and take them for this family alone
		return []string{"low", "medium", "high"}, true
	}
	return nil, false
}

// think gives a value that the model lists. For any other the server uses the
// model's default, and says nothing.
func think(level llm.Think, m wire.Model) *api.ThinkValue {
	if level == "" || !m.Thinking {
		return nil
	}
	if level == "off" && !m.AlwaysThinks {
		return &api.ThinkValue{Value: false}
	}
	listed := func(l llm.Think) bool { return slices.Contains(m.ThinkLevels, string(l)) }
	if nearest := wire.NearestLevel(level, listed); nearest != "" {
		return &api.ThinkValue{Value: string(nearest)}
	}
	return &api.ThinkValue{Value: true}
}
