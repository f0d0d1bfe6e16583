package session

import "github.com/catena/catena/engine/config"

// ChainEditedSince reports whether a task of a run's chain, or a file that it names, has been edited
// since the run stored them. It is false if that cannot be told, as when the chain's file is gone.
func (h *Home) ChainEditedSince(runID string) bool {
	run, err := h.findRun(runID)
	if err != nil {
		return false
	}
	stored := run.launch.Bundle
	current, _, err := h.LoadChain(stored.Chain.Name, config.ForRun, run.launch.Options.Dir)
	return err == nil && len(current.EditedSince(stored)) > 0
}
