package temporal

import (
	"fmt"

	"github.com/catena/catena/chains"
)

// checkOutsideAgents refuses a chain with an outside agent: its process would be on one worker, and its questions could not wait.
func checkOutsideAgents(graph *chains.Graph) error {
	for task := range chains.Walk(graph.Tasks...) {
		if task.ACP != "" {
			return fmt.Errorf("%s: task %q runs the outside agent %q, which a cluster cannot do: run this chain with `catena run`", task.Pos, task.ID, task.ACP)
		}
	}
	return nil
}
