package session

import (
	"github.com/catena/catena/engine/archive"
	"github.com/catena/catena/engine/trace"
)

// CheckSecrets says why a run could not go on here with these values for its secret variables.
func (h *Home) CheckSecrets(id string, vars map[string]string) error {
	run, err := h.findRun(id)
	if err != nil {
		return err
	}
	stored := run.launch.Options
	if !run.launch.HasSecrets && len(vars) == 0 {
		return nil
	}
	if archive.RunInfoOf(run.store, run.row, stored.Dir, false).Status == trace.Running { // its process has them
		return nil
	}
	setup, err := h.resources.SetUp(stored.Effects(), &run.launch.Bundle)
	if err != nil {
		return err
	}
	if err := refusePlainVars(setup.Graph, vars); err != nil {
		return err
	}
	_, err = setup.Keyring(vars)
	return err
}
