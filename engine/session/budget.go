package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/llm"
)

// checkPrices refuses a run whose budget in dollars could not be kept.
func (s *Session) checkPrices(ctx context.Context, setup *effects.Setup, limit chains.Budget, vars map[string]any) error {
	capped := setup.Graph.Budget.With(limit).USD > 0 || s.opts.Purse != nil && s.opts.Purse.USD > 0
	return setup.CheckPrices(ctx, capped, vars)
}

// pursesOf gives the run's own purse, which starts with all that has been paid for its work, and then any that it shares.
func (s *Session) pursesOf(p *pass) []*engine.Purse {
	budget := p.setup.Graph.Budget.With(p.features.Limit)
	own := &engine.Purse{USD: budget.USD, Tokens: budget.Tokens}
	own.Pay(p.paid())
	return slices.DeleteFunc([]*engine.Purse{own, s.opts.Purse, s.lua.command.purse}, func(purse *engine.Purse) bool { return purse == nil })
}

// paid is what the run's earlier passes and the other runs of its line have paid.
// Without the others, each second try would renew the budget.
func (p *pass) paid() llm.Usage {
	paid := p.run.Usage()
	for _, other := range p.others {
		paid = paid.Plus(other.Usage())
	}
	return paid
}

// rebudget gives a run that is resumed the limits in the session's options, and stores them for its later passes.
func (s *Session) rebudget(ctx context.Context, run *storedRun, setup *effects.Setup, vars map[string]any) error {
	features := &run.launch.Features
	steps := func() int { return cmp.Or(setup.Graph.Budget.With(features.Limit).Steps, chains.DefaultSteps) }
	before := steps()
	features.Limit, features.Raised = run.ended.Budget.Raise(features.Limit, features.Raised, s.opts.Budget)
	if steps() < before { // a replay would stop before the end of its record
		return fmt.Errorf("the run's budget has %d steps, and a resumed run cannot have fewer", before)
	}
	if err := s.checkPrices(ctx, setup, features.Limit, vars); err != nil || s.opts.Budget == (chains.Budget{}) {
		return err
	}
	stored, err := readLaunch(run.store, run.row.Launch) // without what this pass has added for itself
	if err != nil {
		return err
	}
	stored.Features.Limit, stored.Features.Raised = features.Limit, features.Raised
	digest, err := s.writer.Blob(stored)
	if err == nil {
		s.writer.SetLaunch(run.row.ID, digest)
	}
	return err
}

// budgetNotice is for a resumed run whose budget in dollars cannot count all that came before, and else "".
func (p *pass) budgetNotice() string {
	if p.setup.Graph.Budget.With(p.features.Limit).USD == 0 || p.paid().Cost().Known {
		return ""
	}
	return "The cost of some earlier replies is unknown, so the budget counts only the others."
}
