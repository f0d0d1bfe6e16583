package providers

import (
	"context"
	"sync"
	"time"
)

const (
	leastGap, widestGap = 20 * time.Millisecond, 8 * time.Second
	// easing sets how fast the pace recovers: each reply adds one request per easing to the rate.
	easing = 500 * time.Millisecond
	// patience outlasts a limit that is counted by the minute.
	patience = longestWait + 5*time.Second
	// firstPatience is for a backend that has answered nothing yet.
	firstPatience = 8 * time.Second
	// steadyUse is how many replies show that a lone caller is a batch or an agent at work.
	steadyUse = 5
)

// A pacer is the back-off that all requests to one backend share.
//
// Until the backend refuses a request for its rate, the pacer does nothing. From
// then on requests start in turn, a gap apart. A refusal widens the gap and a
// reply narrows it, so it settles near the backend's limit, and is gone soon
// after the limit is. Requests that were under way together are refused
// together, and tell of one excess: only the first of them widens the gap,
// which a ticket's round is there to tell.
//
// A refusal is a caller's own failure only once waiting looks useless: when the
// backend has refused everything for longer than the pacer's patience. The gap
// is then dropped, so that the callers in the queue soon have their errors.
type pacer struct {
	turn chan struct{} // held by the caller that starts next; the others queue for it

	mu        sync.Mutex
	gap       time.Duration
	lastStart time.Time
	heldUntil time.Time // by a Retry-After
	round     int
	// callers counts the calls that wait or ask, and asking those that ask.
	callers, asking, served int
	// These are the ends of the present run of refusals. A reply zeroes the first.
	firstRefusal, lastRefusal time.Time
}

// A ticket stands for one request under way.
type ticket struct{ round int }

func newPacer() *pacer { return &pacer{turn: make(chan struct{}, 1)} }

// join counts a caller until leave is called.
func (p *pacer) join() (leave func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.callers++
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.callers--
	}
}

// await returns when a request may start.
func (p *pacer) await(ctx context.Context) error {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for {
		wait := p.claim(time.Now())
		if wait <= 0 {
			return nil
		}
		// In short spells, since the gap may narrow meanwhile.
		if err := sleep(ctx, min(wait, easing)); err != nil {
			return err
		}
	}
}

// claim takes the next start if it is due, and else says how far off it is.
func (p *pacer) claim(now time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now.Sub(p.lastRefusal) > patience && now.Sub(p.lastStart) > patience { // that limit is history
		p.gap, p.firstRefusal = 0, time.Time{}
	}
	wait := max(p.lastStart.Add(p.gap).Sub(now), p.heldUntil.Sub(now))
	if wait <= 0 {
		p.lastStart = now
	}
	return wait
}

// start counts a request until it is passed to one of succeeded, failed and refused.
func (p *pacer) start() ticket {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asking++
	return ticket{p.round}
}

func (p *pacer) succeeded() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asking--
	p.served++
	p.firstRefusal = time.Time{}
	share := max(float64(easing)/float64(easing+p.gap), 0.7) // a wide gap must not collapse at one reply
	if p.gap = time.Duration(float64(p.gap) * share); p.gap < leastGap/2 {
		p.gap = 0
	}
}

func (p *pacer) failed() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asking--
}

// An outlook is what a refused caller learns of the backend.
type outlook struct {
	crowded bool // there are other callers
	steady  bool // the backend has given many replies
	futile  bool // it has refused everything for too long
}

// refused takes note of a rate limit.
func (p *pacer) refused(t ticket, retryAfter time.Duration, now time.Time) outlook {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asking--
	limit := patience
	if p.served == 0 {
		limit = firstPatience
	}
	inARow := !p.firstRefusal.IsZero()
	futile := inARow && p.lastRefusal.Sub(p.firstRefusal) > limit
	// Requests that outlast a refusal are getting through, as under a limit on concurrency.
	if !inARow || !futile && p.asking > 0 && p.gap < widestGap {
		p.firstRefusal = now
	}
	p.lastRefusal = now
	if until := now.Add(retryAfter); until.After(p.heldUntil) {
		p.heldUntil = until
	}
	switch {
	case futile:
		p.gap = 0
	case t.round == p.round:
		p.round++
		p.gap = min(max(p.gap*3/2, leastGap), widestGap)
	}
	return outlook{crowded: p.callers > 1, steady: p.served >= steadyUse, futile: futile}
}
