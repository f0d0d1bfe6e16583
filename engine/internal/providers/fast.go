package providers

import (
	"errors"
	"fmt"
	"slices"
)

func (k kind) hasFast(model string) bool { return k.fast != nil && k.fast(model) }

// CheckFast says why the default model has no faster tier, if it has none. It asks no server.
func (r *Router) CheckFast() error {
	provider, model := r.defaults()
	if model == "" {
		return errors.New("no model is chosen, and local models have no faster tier")
	}
	candidates, err := r.targets(nonEmpty(provider), model)
	if err != nil || slices.ContainsFunc(candidates, func(t target) bool { return t.kind.hasFast(model) }) {
		return err
	}
	return fmt.Errorf("%s has no faster tier", candidates[0])
}
