package effects

import (
	"context"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
)

// CheckPrices refuses a run in which a budget in dollars covers a model of unknown price. capped says that
// one covers the whole run. A model that is chosen only as the run goes on is checked with its request.
func (s *Setup) CheckPrices(ctx context.Context, capped bool, vars map[string]any) error {
	var tasks []*chains.Task
	if capped {
		tasks = s.Graph.ModelTasks()
	}
	for _, named := range chains.NamedChains(s.Graph.Tasks...) {
		if !capped && named.Budget.USD > 0 {
			tasks = append(tasks, named.ModelTasks()...)
		}
	}
	if len(tasks) == 0 {
		return nil
	}
	var scope chains.Scope
	scope.Settings = s.modelSettings()
	checked := map[string]bool{}
	for _, task := range tasks {
		scope.Vars = nil
		if task.Graph == s.Graph {
			scope.Vars = vars
		}
		providers, models, known := engine.ModelChoice(task, &scope)
		key := strings.Join(providers, ",") + " " + strings.Join(models, ",")
		if !known || checked[key] {
			continue
		}
		checked[key] = true
		if err := s.Router.CheckPrice(ctx, providers, models); err != nil {
			return err
		}
	}
	return nil
}

// modelSettings gives the settings by which a task may name its model, without asking a server.
func (s *Setup) modelSettings() map[string]string {
	provider, model := s.Router.Configured()
	return map[string]string{
		"model": model, "default_model": model, "provider": provider, "default_provider": provider,
		"alt_model":    s.Settings.Get(config.DefaultAltModel, s.opts.Dir),
		"alt_provider": s.Settings.Get(config.DefaultAltProvider, s.opts.Dir),
	}
}
