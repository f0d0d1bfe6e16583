package engine

import (
	"sync"

	"github.com/catena/catena/engine/llm"
)

// A Purse is a budget for replies that a Host keeps, and that several runs may share. It
// counts every request that is paid for, where a chain's own count has only those that a
// replay comes to. Requests under way when it runs out are finished, and counted too.
// It is safe for concurrent use.
type Purse struct {
	// USD and Tokens are the limits, of which a zero one sets none. They must not change while a run uses the purse.
	USD    float64
	Tokens int

	mu    sync.Mutex
	spent llm.Usage
}

// Pay counts what has been spent.
func (p *Purse) Pay(usage llm.Usage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spent = p.spent.Plus(usage)
}

// Spent is the sum of all that was paid.
func (p *Purse) Spent() llm.Usage {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.spent
}

// Refuse is the error for a further request at an address, or nil if there may be one.
func (p *Purse) Refuse(at Address) error {
	limit := Spending{Tokens: int64(p.Tokens), NanoUSD: llm.USD(p.USD).Nano}
	if name, detail := limit.reachedBy(spendingOf(p.Spent())); name != "" {
		return fatal(at, BudgetError{SpentBudget{Name: name}, detail})
	}
	return nil
}

// Charged says what a request has cost that gave no reply.
type Charged struct {
	Place
	Usage llm.Usage `json:"usage"`
}

// Type implements [Event].
func (Charged) Type() string { return "charged" }

// PaidIn gives what an event adds to its run's tokens and cost.
func PaidIn(event Event) llm.Usage {
	switch e := event.(type) {
	case Replied:
		return e.Paid()
	case Charged:
		return e.Usage
	}
	return llm.Usage{}
}
