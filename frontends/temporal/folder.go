package temporal

import (
	"fmt"

	"github.com/catena/catena/chains"
)

// checkFolders refuses a chain whose bodies need a folder of their own.
func checkFolders(graph *chains.Graph) error {
	for task := range chains.Walk(graph.Tasks...) {
		if task.HasFolder() {
			return fmt.Errorf(`%s: task %q has "dir" or "isolate", which a cluster cannot keep to: each call may go to another worker, and workers share no folder. Run this chain with "catena run"`, task.Pos, task.ID)
		}
	}
	return nil
}
