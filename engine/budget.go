package engine

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/redact"
)

// A meter counts what a chain has spent, with all its bodies. The lanes of a
// run share it. A nil meter sets no limit.
type meter struct {
	budget        chains.Budget
	outer         *meter
	tokens, calls atomic.Int64
	// ofPolicy marks the limits of a policy's compute section.
	ofPolicy bool
}

func policyMeter(budget Spending) *meter {
	if budget == (Spending{}) {
		return nil
	}
	return &meter{budget: chains.Budget{Tokens: int(budget.Tokens), ToolCalls: int(budget.Calls)}, ofPolicy: true}
}

func (m *meter) ranOut(at Address, name, policyKey, detail string) error {
	if !m.ofPolicy {
		return overBudget(at, name, detail)
	}
	return fatal(at, fmt.Errorf("%w: the policy's budget for %s ran out (%s); to go further, raise compute.%s in the policy", ErrStuck, name, detail, policyKey))
}

func newMeter(outer *meter, budget chains.Budget) *meter {
	if budget.Tokens == 0 && budget.ToolCalls == 0 {
		return outer
	}
	return &meter{budget: budget, outer: outer}
}

func (m *meter) spending() Spending { return Spending{m.tokens.Load(), m.calls.Load()} }

func (m *meter) addTokens(n int) {
	for ; m != nil; m = m.outer {
		m.tokens.Add(int64(n))
	}
}

// tokensSpent is the error for a further model request, or nil if there may be one.
func (m *meter) tokensSpent(at Address) error {
	for ; m != nil; m = m.outer {
		if used := m.tokens.Load(); m.budget.Tokens > 0 && used >= int64(m.budget.Tokens) {
			return m.ranOut(at, "tokens", "maxTokens", fmt.Sprintf("%d of %d used", used, m.budget.Tokens))
		}
	}
	return nil
}

// takeCall counts a tool call, and is the error for one too many.
func (m *meter) takeCall(at Address) (err error) {
	for ; m != nil; m = m.outer {
		if used := m.calls.Add(1); m.budget.ToolCalls > 0 && used > int64(m.budget.ToolCalls) {
			err = m.ranOut(at, "tool_calls", "maxToolCalls", fmt.Sprintf("all %d made", m.budget.ToolCalls))
		}
	}
	return err
}

func overBudget(at Address, name, detail string) error {
	return fatal(at, fmt.Errorf("%w: the budget for %s ran out (%s); to go further, raise budget.%[2]s in the chain", ErrStuck, name, detail))
}

// runChain runs the frame's own chain under its settings and its time budget.
func (f *frame) runChain(host Host) (value any, err error) {
	if err := tellSecrets(host, f.at.Part("vars"), redact.InVariables(f.scope.Vars)); err != nil {
		return nil, err
	}
	if err := f.requireSettings(host); err != nil {
		return nil, err
	}
	limit := f.graph.Budget.Time
	if limit == 0 {
		return f.run(host, f.graph.Tasks)
	}
	at := f.at.Part("budget")
	err = host.Within(at, limit, func(limited Host) (err error) {
		value, err = f.run(limited, f.graph.Tasks)
		return err
	})
	if failure, ok := errors.AsType[*Failure](err); ok && failure.At == at {
		err = overBudget(at, "time", limit.String())
	}
	return value, err
}
