package providers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/internal/providers/wire"
	"github.com/catena/catena/engine/llm"
)

const (
	defaultBackoff = 500 * time.Millisecond
	// longestWait is the most that a server can ask us to wait.
	longestWait = time.Minute
)

// A job is one call of Generate.
type job struct {
	router *Router
	req    *llm.Request
	stream func(llm.Delta)
}

func (j *job) notice(text string) {
	if text != "" && j.router.pool.firstTime(text) {
		j.stream(llm.Delta{Notice: text})
	}
}

// run asks one candidate, as often as the retry policy allows. A dead server
// gets a second chance only when it is the last hope.
func (j *job) run(ctx context.Context, t target, last bool) (llm.Reply, error) {
	policy := j.req.Retry
	fallback := policy.FallbackModel
	for attempts := 1; ; attempts++ {
		reply, err := j.ask(ctx, t)
		if err == nil {
			return reply, nil
		}
		if ctx.Err() != nil {
			return llm.Reply{}, context.Cause(ctx)
		}
		failed, ok := errors.AsType[*failure](err)
		if !ok || !passes(failed.cause) || !last && isMissing(err) {
			return llm.Reply{}, err
		}
		cause := failed.cause
		hopeless := cause.Kind == wire.Quota || cause.RetryAfter > longestWait || cause.Kind == wire.Unreachable && attempts > 1
		spent := attempts >= policy.MaxAttempts
		retry := llm.Retry{Reason: fmt.Sprintf("%s: %v", t, cause)}
		switch {
		case fallback != "" && (hopeless || !spent && policy.FallbackAfter > 0 && attempts >= policy.FallbackAfter):
			next, chooseErr := j.router.named([]string{t.name}, []string{fallback}, "")
			if chooseErr != nil {
				return llm.Reply{}, fmt.Errorf("%w\nThe fallback cannot take over: %s", err, chooseErr.Error())
			}
			t, fallback, last = next[0], "", true
			retry.Reason += "; switching to " + t.String()
		case hopeless || spent:
			return llm.Reply{}, err
		default:
			retry.Wait = backoff(policy, attempts, cause)
		}
		j.stream(llm.Delta{Retry: &retry})
		if err := sleep(ctx, retry.Wait); err != nil {
			return llm.Reply{}, err
		}
	}
}

// passes reports whether time or another model may cure a failure.
func passes(cause *wire.Error) bool {
	return cause.Kind == wire.Transient || cause.Kind == wire.RateLimited || cause.Kind == wire.Quota || cause.Kind == wire.Unreachable
}

// backoff is the pause after so many failed attempts.
func backoff(policy chains.RetryPolicy, failed int, cause *wire.Error) time.Duration {
	wait, ceiling := cmp.Or(policy.InitialBackoff, defaultBackoff), cmp.Or(policy.MaxBackoff, 24*time.Hour)
	for ; failed > 1 && wait < ceiling; failed-- {
		wait *= 2
	}
	wait = min(wait, ceiling)
	wait += time.Duration(rand.Float64() * policy.Jitter * float64(wait))
	switch cause.Kind {
	case wire.RateLimited:
		wait = max(wait, policy.RateLimitMinWait)
	case wire.Unreachable:
		wait = min(wait, defaultBackoff)
	}
	return max(wait, cause.RetryAfter)
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
