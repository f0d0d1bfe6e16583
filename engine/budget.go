package engine

import (
	"errors"
	"fmt"
	"maps"
	"sync/atomic"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/redact"
)

// A SpentBudget says which limit of a chain's budget has stopped a run.
type SpentBudget struct {
	// Name is the limit's key in "budget".
	Name string `json:"name"`
	// Chain is empty for the run's own budget, and else names the chain inside it that has the limit.
	Chain string `json:"chain,omitempty"`
}

// Raise lays the limits that are given for a further try over [Features.Limit] and [Features.Raised].
// If it was a chain inside the run whose budget ran out, the limit of that kind is that chain's.
func (b SpentBudget) Raise(limit chains.Budget, raised map[string]chains.Budget, given chains.Budget) (chains.Budget, map[string]chains.Budget) {
	if b.Chain == "" {
		return limit.With(given), raised
	}
	inner, rest := given.Split(b.Name)
	all := map[string]chains.Budget{}
	maps.Copy(all, raised)
	all[b.Chain] = all[b.Chain].With(inner)
	return limit.With(rest), all
}

// A BudgetError is the error of a run whose budget is spent. It is an [ErrStuck].
type BudgetError struct {
	SpentBudget
	Detail string
}

func (e BudgetError) Error() string {
	chain := "the chain"
	if e.Chain != "" {
		chain += fmt.Sprintf(" %q", e.Chain)
	}
	return fmt.Sprintf("%v: the budget for %s ran out (%s); to go further, raise budget.%[2]s in %[4]s, or give --budget", ErrStuck, e.Name, e.Detail, chain)
}

func (BudgetError) Unwrap() error { return ErrStuck }

// budgetOf gives a chain's budget as the person has changed it, and the chain's name unless it is the run's own.
func (l *lineage) budgetOf(graph *chains.Graph) (budget chains.Budget, inner string) {
	switch {
	case l.features == nil:
		return graph.Budget, ""
	case graph == l.root:
		return graph.Budget.With(l.features.Limit), ""
	}
	return graph.Budget.With(l.features.Raised[graph.Name()]), graph.Name()
}

// meterFor gives the meter of one run of a chain.
func (l *lineage) meterFor(graph *chains.Graph) *meter {
	budget, inner := l.budgetOf(graph)
	limit := Spending{Tokens: int64(budget.Tokens), Calls: int64(budget.ToolCalls), NanoUSD: llm.USD(budget.USD).Nano}
	if limit == (Spending{}) {
		return l.meter
	}
	return &meter{limit: limit, chain: inner, outer: l.meter}
}

// A meter counts what a chain has spent, with all its bodies. The lanes of a
// run share it. A nil meter sets no limit.
type meter struct {
	limit                  Spending
	chain                  string // as in a [SpentBudget]
	outer                  *meter
	tokens, calls, nanoUSD atomic.Int64
	// ofPolicy marks the limits of a policy's compute section.
	ofPolicy bool
}

// A CallBudget holds several runs together to one limit on tool calls. It is safe for concurrent use.
type CallBudget struct{ meter meter }

// NewCallBudget takes the limit, of which 0 sets none.
func NewCallBudget(calls int) *CallBudget {
	return &CallBudget{meter{limit: Spending{Calls: int64(calls)}}}
}

// outerMeter gives the limits that a run is under before those of its chain.
func (f Features) outerMeter() (m *meter) {
	if f.Calls != nil {
		m = &f.Calls.meter
	}
	if f.Budget == (Spending{}) {
		return m
	}
	return &meter{limit: f.Budget, ofPolicy: true, outer: m}
}

func (m *meter) ranOut(at Address, name, policyKey, detail string) error {
	if !m.ofPolicy {
		return fatal(at, BudgetError{SpentBudget{name, m.chain}, detail})
	}
	return fatal(at, fmt.Errorf("%w: the policy's budget for %s ran out (%s); to go further, raise compute.%s in the policy", ErrStuck, name, detail, policyKey))
}

func (m *meter) spending() Spending {
	return Spending{Tokens: m.tokens.Load(), Calls: m.calls.Load(), NanoUSD: m.nanoUSD.Load()}
}

// add counts against this meter and all those around it.
func (m *meter) add(spent Spending) {
	for ; m != nil; m = m.outer {
		m.tokens.Add(spent.Tokens)
		m.calls.Add(spent.Calls)
		m.nanoUSD.Add(spent.NanoUSD)
	}
}

// needsPrice reports whether any budget here is in dollars.
func (m *meter) needsPrice() bool {
	return m != nil && (m.limit.NanoUSD > 0 || m.outer.needsPrice())
}

// refuseRequest is the error for a further model request, or nil if there may be one.
func (m *meter) refuseRequest(at Address) error {
	for ; m != nil; m = m.outer {
		if name, detail := m.limit.reachedBy(m.spending()); name != "" {
			return m.ranOut(at, name, "maxTokens", detail)
		}
	}
	return nil
}

// reachedBy names a limit on replies that leaves no room for another, if there is one.
func (s Spending) reachedBy(used Spending) (name, detail string) {
	switch {
	case s.Tokens > 0 && used.Tokens >= s.Tokens:
		return "tokens", fmt.Sprintf("%d of %d used", used.Tokens, s.Tokens)
	case s.NanoUSD > 0 && used.NanoUSD >= s.NanoUSD:
		return "usd", fmt.Sprintf("%v of %v spent", llm.Cost{Nano: used.NanoUSD, Known: true}, llm.Cost{Nano: s.NanoUSD, Known: true})
	}
	return "", ""
}

func spendingOf(usage llm.Usage) Spending {
	return Spending{Tokens: int64(usage.Tokens()), NanoUSD: usage.USD.Nano}
}

// takeCall counts a tool call, and is the error for one too many.
func (m *meter) takeCall(at Address) (err error) {
	for ; m != nil; m = m.outer {
		if used := m.calls.Add(1); m.limit.Calls > 0 && used > m.limit.Calls {
			err = m.ranOut(at, "tool_calls", "maxToolCalls", fmt.Sprintf("all %d made", m.limit.Calls))
		}
	}
	return err
}

// runChain runs the frame's own chain under its settings and its time budget.
func (f *frame) runChain(host Host) (value any, err error) {
	if err := tellSecrets(host, f.at.Part("vars"), redact.InVariables(f.scope.Vars)); err != nil {
		return nil, err
	}
	if err := f.requireSettings(host); err != nil {
		return nil, err
	}
	budget, inner := f.budgetOf(f.graph)
	limit := budget.Time
	if limit == 0 {
		return f.run(host, f.graph.Tasks)
	}
	at := f.at.Part("budget")
	err = host.Within(at, limit, func(limited Host) (err error) {
		value, err = f.run(limited, f.graph.Tasks)
		return err
	})
	if failure, ok := errors.AsType[*Failure](err); ok && failure.At == at {
		err = fatal(at, BudgetError{SpentBudget{"time", inner}, limit.String()})
	}
	return value, err
}
