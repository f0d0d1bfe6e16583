package providers

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

// A rationed is a server with a limit. It is no real one, since these tests pass
// minutes on the clock of package synctest, which stands still during I/O.
type rationed struct {
	wire.Protocol
	latency time.Duration
	// admits is given the time since the start, and how many requests are under way.
	admits     func(elapsed time.Duration, busy int) bool
	retryAfter time.Duration

	mu            sync.Mutex
	start         time.Time
	busy, refused int
}

func (*rationed) Describe(_ context.Context, _ wire.Endpoint, name string) (wire.Model, error) {
	return wire.Model{Name: name}, nil
}

func (r *rationed) Chat(_ context.Context, _ wire.Endpoint, _ *wire.Request, sink wire.Sink) (wire.Result, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.admits(time.Since(r.start), r.busy) {
		r.refused++
		return wire.Result{}, &wire.Error{Kind: wire.RateLimited, Reason: "slow down", RetryAfter: r.retryAfter}
	}
	r.busy++
	r.mu.Unlock()
	time.Sleep(r.latency)
	sink.Chunk("", "ok")
	r.mu.Lock()
	r.busy--
	return wire.Result{}, nil
}

// batch asks once for each item, each time through a router of its own, and stops at the first error.
func (r *rationed) batch(ctx context.Context, items, lanes int, policy chains.RetryPolicy) error {
	pool := NewPool()
	defer pool.Close()
	pool.server(serverKey{"box", openaiType, deadURL}, func() wire.Protocol { return r })
	opts := Options{Backends: []Backend{{Name: "box", Type: openaiType, URL: deadURL}}, DefaultModel: "m"}
	r.start = time.Now()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(lanes)
	for range items {
		group.Go(func() error {
			_, err := pool.Router(opts).Generate(ctx, llm.Request{Retry: policy}, nil)
			return err
		})
	}
	return group.Wait()
}

func perSecond(rate float64) func(time.Duration, int) bool {
	spent := 0.0
	return func(elapsed time.Duration, _ int) bool {
		earned := rate * elapsed.Seconds()
		if spent = max(spent, earned); spent+1 > earned+rate {
			return false
		}
		spent++
		return true
	}
}

func perMinute(limit int) func(time.Duration, int) bool {
	used := map[time.Duration]int{}
	return func(elapsed time.Duration, _ int) bool {
		used[elapsed/time.Minute]++
		return used[elapsed/time.Minute] <= limit
	}
}

func TestARateLimitSlowsABatchAndDoesNotFailIt(t *testing.T) {
	const quick = 10 * time.Millisecond
	// The bounds on refusals allow for a few rounds in which the scheduler starts every lane before the first is refused.
	for name, test := range map[string]struct {
		server          *rationed
		lanes, refusals int
		within          time.Duration
		policy          chains.RetryPolicy
	}{
		"20 a second":         {server: &rationed{latency: quick, admits: perSecond(20)}, lanes: 64, refusals: 300, within: 20 * time.Second},
		"with one attempt":    {server: &rationed{latency: quick, admits: perSecond(20)}, lanes: 64, refusals: 300, within: 20 * time.Second, policy: attempts(1)},
		"with Retry-After":    {server: &rationed{latency: quick, admits: perSecond(20), retryAfter: time.Second}, lanes: 64, refusals: 300, within: 25 * time.Second},
		"2 a second":          {server: &rationed{latency: quick, admits: perSecond(2)}, lanes: 64, refusals: 400, within: 170 * time.Second},
		"100 a minute":        {server: &rationed{latency: quick, admits: perMinute(100)}, lanes: 16, refusals: 100, within: 4 * time.Minute},
		"one lane":            {server: &rationed{latency: quick, admits: perMinute(100)}, lanes: 1, refusals: 100, within: 4 * time.Minute},
		"four slow at a time": {server: &rationed{latency: 20 * time.Second, admits: func(_ time.Duration, busy int) bool { return busy < 4 }}, lanes: 16, refusals: 400, within: 40 * time.Minute},
		"closed for a moment": {server: &rationed{latency: quick, admits: func(at time.Duration, _ int) bool { return at > 5*time.Second }}, lanes: 8, refusals: 40, within: 30 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				err := test.server.batch(t.Context(), 300, test.lanes, test.policy)
				took := time.Since(test.server.start)
				t.Logf("%d refusals in %v", test.server.refused, took)
				if err != nil || test.server.refused > test.refusals || took > test.within {
					t.Errorf("error %v; want none, and at most %d refusals in %v", err, test.refusals, test.within)
				}
			})
		})
	}
}

func TestABackendThatRefusesForEverEndsInAnError(t *testing.T) {
	for open, within := range map[time.Duration]time.Duration{0: 20 * time.Second, time.Second: 90 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			server := &rationed{latency: time.Second, admits: func(at time.Duration, _ int) bool { return at < open }}
			err := server.batch(t.Context(), 300, 64, chains.RetryPolicy{})
			failsWith(t, err, "slow down")
			equal(t, "no access", errors.Is(err, llm.ErrNoAccess), true)
			if took := time.Since(server.start); took > within {
				t.Errorf("it took %v", took)
			}
		})
	}
}

func TestLanesInTheQueueCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &rationed{admits: func(time.Duration, int) bool { return false }, retryAfter: 50 * time.Second}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		equal(t, "error", server.batch(ctx, 8, 8, chains.RetryPolicy{}), context.DeadlineExceeded)
		equal(t, "time", time.Since(server.start), time.Second)
	})
}
