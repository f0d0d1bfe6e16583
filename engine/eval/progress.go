package eval

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/llm"
)

// hostedParallel is how many cases run at once unless a model is local. A local
// server answers one request at a time, and the others' timeouts would run out in its queue.
const hostedParallel = 4

// A plan is what the cases of one variant share.
type plan struct {
	Variant
	parallel int
	// key stands for all that shapes a case but its row and its repeat.
	key string
}

func (r *Runner) plan(ctx context.Context, v Variant) (plan, error) {
	p := plan{Variant: v, parallel: hostedParallel}
	s := r.spec
	parts := []any{s.Score, s.Verify, s.VerifyTimeout, s.Confined, s.Options, s.Options.Budget}
	for _, its := range []*Variant{&v, r.judge} {
		if its == nil {
			continue
		}
		bundle := its.Graph.Bundle()
		opts := r.optionsOf(*its)
		setup, err := r.home.Resources().SetUp(opts.Effects(), &bundle)
		if err != nil {
			return p, err
		}
		for _, task := range its.Graph.ModelTasks() {
			var req llm.Request // for the default model, if the task's is chosen only as it runs
			if providers, models, known := engine.ModelChoice(task, new(chains.Scope)); known {
				req.Providers, req.Models = providers, models
			}
			models, _ := setup.Router.Identify(ctx, req) // the request itself will meet the error
			parts = append(parts, models)
			if setup.Router.RunsLocally(ctx, req) {
				p.parallel = 1
			}
		}
		parts = append(parts, bundle, its.Model, its.Vars, readPolicy(setup.PolicyFile()), setup.Settings.Hooks, setup.Settings.MCPServers)
		for _, setting := range []string{config.DefaultThink, config.DefaultMaxTokens, config.DefaultAltModel, config.DefaultAltProvider} {
			parts = append(parts, setup.Settings.Get(setting, opts.Dir))
		}
	}
	var err error
	p.key, err = keyOf(parts...)
	return p, err
}

// readPolicy gives the text of a policy that has just been read, or nothing for a preset.
func readPolicy(file string) []byte {
	text, _ := os.ReadFile(file)
	return text
}

// resumeOrRun takes a case over from an eval that did not finish, or else runs it and keeps it for such a one.
func (r *Runner) resumeOrRun(ctx context.Context, p plan, row Row, repeat int) (Case, error) {
	key, err := keyOf("case", p.key, row, repeat)
	if err != nil {
		return Case{}, err
	}
	var kept keptCase
	found, err := r.recall(key, &kept)
	if err != nil {
		return Case{}, err
	}
	if found { // a report and a tuner read the case's run, which may have been deleted since
		if found, err = r.home.HasRun(kept.Run); err != nil {
			return Case{}, err
		}
	}
	c := kept.Case
	if found {
		c.Row, c.Cached = row, c.Replies
		c.Output, err = chains.DecodeStoredJSON(kept.Output)
	} else if c, err = r.runCase(ctx, p.Variant, row, repeat); err == nil && !c.lostRequest {
		err = r.keep(key, c)
	}
	if err != nil {
		return Case{}, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	c.Resumed = found && !r.finished[key]
	r.finished[key] = true
	return c, nil
}

// A keptCase reads a [Case] back with its output's numbers exact.
type keptCase struct {
	Case
	Output json.RawMessage `json:"output"`
}

func (r *Runner) recall(key string, value any) (found bool, _ error) {
	if r.spec.Fresh {
		return false, nil
	}
	data, err := r.cache.Get(key)
	return data != nil && json.Unmarshal(data, value) == nil, err
}

func (r *Runner) keep(key string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return r.cache.Put(key, data)
}

func keyOf(parts ...any) (string, error) {
	data, err := json.Marshal(parts)
	return fmt.Sprintf("%x", sha256.Sum256(data)), err
}
