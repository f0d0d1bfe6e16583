package doctor

import (
	"context"
	"sync"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/internal/effects"
)

// outsideAgents starts each agent as far as a session, and gives it no prompt.
func (d *diagnosis) outsideAgents(ctx context.Context, graphs []*chains.Graph) {
	for _, graph := range graphs {
		for task := range chains.Walk(graph.Tasks...) {
			if _, err := d.settings.FindACPAgent(task.ACP); task.ACP != "" && err != nil {
				d.fault("agent", Broken, err, "`catena agent list` shows those that you have.")
			}
		}
	}
	agents := d.settings.ACPAgents
	titles, faults := make([]string, len(agents)), make([]error, len(agents))
	var tries sync.WaitGroup
	for i, agent := range agents {
		tries.Go(func() { titles[i], faults[i] = effects.TryAgent(ctx, d.settings, agent, d.opts.Dir) })
	}
	tries.Wait()
	for i, agent := range agents {
		if faults[i] != nil {
			d.fault("agent", Doubtful, faults[i], "Mend its entry, or remove it with `catena agent remove`.")
		} else {
			d.ok("agent", "%s: %s", agent.Name, titles[i])
		}
	}
}
