package agent

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// maxRosterBytes bounds what agents' descriptions add to every request.
const maxRosterBytes = 8 << 10

// WithRoster gives the tools with a dispatch_agent that tells the model of these agents. With none, nothing changes.
func WithRoster(specs []tools.Spec, agents []config.Agent) []tools.Spec {
	i := slices.IndexFunc(specs, func(s tools.Spec) bool { return s.Toolset == schemas.AgentToolset && s.Name == engine.DispatchTool })
	if len(agents) == 0 || i < 0 {
		return specs
	}
	specs = slices.Clone(specs)
	specs[i].Description += " If one of these agents fits the job, give its name as chain:" + roster(agents)
	specs[i].Parameters = json.RawMessage(`{"type":"object","properties":{"chain":{"type":"string"},` + dispatchProperties + `}}`)
	return specs
}

// roster names every agent, and says as much of each as there is room for.
func roster(agents []config.Agent) string {
	for _, most := range []int{1024, 300, 150, 80, 40} {
		var lines strings.Builder
		for _, agent := range agents {
			description := []rune(agent.Description)
			if len(description) > most {
				description = append(description[:most-1], '…')
			}
			lines.WriteString("\n- " + agent.Name + ": " + string(description))
		}
		if lines.Len() <= maxRosterBytes {
			return lines.String()
		}
	}
	names := make([]string, len(agents))
	for i, agent := range agents {
		names[i] = agent.Name
	}
	return " " + strings.Join(names, ", ")
}
