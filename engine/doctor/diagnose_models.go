package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/providers"
	"github.com/catena/catena/engine/llm"
)

// smallWindow leaves the agent little room once its instruction and tools are in.
const smallWindow = 16 << 10

// chains returns the default chains that compile. A mistake in any other chain stops no turn.
func (d *diagnosis) chains() (graphs []*chains.Graph) {
	opts := d.opts
	var reported []string
	for _, purpose := range []config.Purpose{config.ForChat, config.ForEditor, config.ForRun} {
		const fix = "Mend the chain, or remove the file or setting that makes it the default."
		graph, warnings, err := d.home.LoadChain(opts.Chain, purpose, opts.Dir)
		if err != nil {
			d.fault("chains", Broken, err, fix)
			reported = append(reported, err.Error())
		} else if !slices.Contains(graphs, graph) {
			graphs = append(graphs, graph)
			d.ok("chains", "%s", graph.Source.Name)
			d.placed("chains", Doubtful, warnings, fix)
		}
	}
	for _, named := range d.home.Config().Chains(opts.Dir) {
		if _, err := d.home.LoadNamed(named, opts.Dir); err != nil && !slices.Contains(reported, err.Error()) {
			d.add(Finding{"chains", Doubtful, fmt.Sprintf("the chain %q has errors", named.Name), "`catena check " + named.Name + "` shows them."})
		}
	}
	return graphs
}

func (d *diagnosis) models(ctx context.Context, graphs []*chains.Graph) {
	listed, err := d.setup.Router.Models(ctx)
	counts := map[string]int{}
	for _, m := range listed {
		counts[m.Provider]++
	}
	for _, m := range listed {
		d.ok("backends", "%s: %s", m.Provider, counted(counts[m.Provider], "model"))
	}
	if several, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range several.Unwrap() {
			d.fault("backends", Doubtful, err, "`catena backend list` shows the backends; mend this one with `catena backend add --replace`, or remove it.")
		}
	}
	checked := map[string]error{}
	for _, graph := range graphs {
		for _, task := range graph.ModelTasks() {
			req, err := d.candidates(ctx, task)
			if key := fmt.Sprint(req.Providers, req.Models); err == nil {
				if _, done := checked[key]; !done {
					checked[key] = d.model(ctx, req, listed)
				}
				err = checked[key]
			}
			if err != nil {
				status := Doubtful
				if isEssential(task) {
					status = Broken
				}
				d.fault("model", status, err, "Run `catena setup`.")
			}
		}
	}
}

// isEssential is false for a task whose failure leads where its success does.
func isEssential(task *chains.Task) bool {
	return task.OnFailure == nil || len(task.Branches) != 1 || task.Branches[0].Goto != task.OnFailure
}

// candidates gives a trial request for the models that a task would ask.
func (d *diagnosis) candidates(ctx context.Context, task *chains.Task) (llm.Request, error) {
	req := trialRequest()
	setting, err := d.setup.Effects(effects.Wiring{}).Setting(ctx, task.Needs&chains.NeedModel|chains.NeedSettings, func(string) error { return nil })
	scope := &chains.Scope{Surroundings: chains.Surroundings{Settings: setting.Settings}}
	names := func(first *chains.Template, rest []string) []string {
		name, _ := first.Render(scope) // a variable that only a run has stands for the default
		return slices.DeleteFunc(append([]string{strings.TrimSpace(name)}, rest...), func(name string) bool { return name == "" })
	}
	req.Models, req.Providers = names(task.Model.Model, task.Model.Models), names(task.Model.Provider, task.Model.Providers)
	return req, err
}

func (d *diagnosis) model(ctx context.Context, req llm.Request, listed []providers.ModelInfo) error {
	names, err := d.setup.Router.Candidates(ctx, req)
	if err != nil {
		return err
	}
	for _, name := range names {
		for _, m := range listed {
			if full := m.Provider + "/" + m.Name; full == name || full == name+":latest" {
				d.abilities(name, m.Tools, m.Window)
				return nil
			}
		}
	}
	// A server may answer to names that it does not list.
	reply, err := d.setup.Router.Generate(ctx, req, nil)
	if err == nil {
		d.abilities(cmp.Or(reply.Model, names[0]), true, reply.Window)
	}
	return err
}

func (d *diagnosis) abilities(name string, callsTools bool, window int) {
	d.ok("model", "%s, with a window of %d tokens", name, window)
	if !callsTools {
		d.add(Finding{"model", Doubtful, name + " cannot call tools, so the agent can only talk",
			"Choose a model that has TOOLS in `catena model list`, or run `catena model pull qwen3:8b`."})
	}
	if window < smallWindow {
		d.add(Finding{"model", Doubtful, fmt.Sprintf("a window of %d tokens is small for the agent", window),
			"Choose a model with a larger one, or if this one can take more, run `catena model set-context " + name + " --context 32k`."})
	}
}
