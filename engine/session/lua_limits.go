package session

import (
	"context"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/host"
	"github.com/catena/catena/engine/internal/journal"
)

// A luaCommand is what the runs of one command share, with those of any command that its handler runs.
// The person started one thing, so the limits that they gave hold for all of it together.
type luaCommand struct {
	id    string
	purse *engine.Purse
	calls *engine.CallBudget
	time  host.TimeLimit
}

func (s *Session) beginLuaCommand(ctx context.Context) (_ context.Context, end func()) {
	if s.lua.command.id != "" {
		return ctx, func() {}
	}
	budget, stop := s.opts.Budget, func() {}
	s.lua.command = luaCommand{
		id: journal.NewID(), purse: &engine.Purse{USD: budget.USD, Tokens: budget.Tokens}, calls: engine.NewCallBudget(budget.ToolCalls),
	}
	switch timeout := s.opts.Timeout; {
	case budget.Time > 0 && (timeout == 0 || budget.Time < timeout):
		spent := engine.BudgetError{SpentBudget: engine.SpentBudget{Name: "time"}, Detail: budget.Time.String()}
		ctx, s.lua.command.time, stop = host.LimitTime(ctx, budget.Time, spent)
	case timeout > 0:
		ctx, s.lua.command.time, stop = host.LimitTime(ctx, timeout, engine.TimeoutError{Limit: timeout})
	}
	return ctx, func() {
		stop()
		s.lua.command = luaCommand{}
	}
}
