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
	defaultAttempts = 3
	defaultBackoff  = 500 * time.Millisecond
	// longestWait is the most that a server can ask us to wait.
	longestWait = time.Minute
)

// A job is one call of Generate.
type job struct {
	router *Router
	req    *llm.Request
	stream func(llm.Delta)
	// crowded says that a rate limit met this call among others, and so is not its own to fail on.
	crowded bool
	// unconstrained says that a request went wrong whose reply was held to labels.
	unconstrained bool
	// persistent is, during the last attempt, the reason why the one before failed.
	persistent string
	// emptyReplies counts those that had neither an answer nor a call.
	emptyReplies int
	// window is the one that the model was last asked with.
	window int
	// latest is the usage of the last exchange that was paid for, and discarded that of all before it.
	latest, discarded llm.Usage
}

func (j *job) notice(text string) {
	if text != "" && j.router.pool.firstTime(text) {
		j.stream(llm.Delta{Notice: text})
	}
}

// run asks one candidate, as often as the retry policy allows. A dead server
// gets a second chance only when it is the last hope.
func (j *job) run(ctx context.Context, t target, last bool) (llm.Reply, error) {
	if t.fault != nil {
		return llm.Reply{}, noAccess{t.fault}
	}
	defer t.pace.join()()
	policy := j.req.Retry
	fallback, switched := policy.FallbackModel, false
	for failures, attempts := 1, 0; ; failures++ {
		if !switched { // the limit that another model met may not be the fallback's
			if err := t.pace.await(ctx); err != nil {
				return llm.Reply{}, err
			}
		}
		reply, seen, err := j.attempt(ctx, t)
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
		if !j.excuses(seen) {
			attempts++
		}
		hopeless := lasts(cause) || cause.Kind == wire.Unreachable && failures > 1
		spent := attempts >= cmp.Or(policy.MaxAttempts, defaultAttempts)
		switched = fallback != "" && (hopeless || !spent && policy.FallbackAfter > 0 && failures >= policy.FallbackAfter)
		retry := llm.Retry{Reason: fmt.Sprintf("%s: %v", t, cause)}
		switch {
		case switched:
			if t, err = j.fallbackFor(t, err); err != nil {
				return llm.Reply{}, err
			}
			fallback, last = "", true
			retry.Reason += "; switching to " + t.String()
		case seen != nil && seen.futile && j.crowded:
			return llm.Reply{}, noAccess{err}
		case hopeless || spent:
			return llm.Reply{}, err
		default:
			// The pacer does the waiting for excused attempts, so they double nothing.
			retry.Wait = backoff(policy, attempts, cause)
			if attempts+1 == cmp.Or(policy.MaxAttempts, defaultAttempts) {
				j.persistent = cause.Reason
			}
		}
		j.stream(llm.Delta{Retry: &retry})
		if err := sleep(ctx, retry.Wait); err != nil {
			return llm.Reply{}, err
		}
	}
}

// attempt asks once, and tells the backend's pacer how it went. The outlook is set after a rate limit.
func (j *job) attempt(ctx context.Context, t target) (llm.Reply, *outlook, error) {
	ticket := t.pace.start()
	reply, err := j.askWithinMemory(ctx, t)
	if err == nil {
		t.pace.succeeded()
		return reply, nil, nil
	}
	if failed, ok := errors.AsType[*failure](err); ok && failed.cause.Kind == wire.RateLimited && !lasts(failed.cause) {
		seen := t.pace.refused(ticket, failed.cause.RetryAfter, time.Now())
		j.crowded = j.crowded || seen.crowded
		return reply, &seen, err
	}
	t.pace.failed()
	return reply, nil, err
}

// excuses reports whether a failed attempt is not counted: it met a rate limit
// that the backend's other requests brought on, and that waiting may cure.
func (j *job) excuses(seen *outlook) bool {
	return seen != nil && !seen.futile && (j.crowded || seen.steady && j.req.Retry.MaxAttempts == 0)
}

// fallbackFor returns the model that takes over from t. If there is none, the
// error is still that of the failure: other requests may have no need of it.
func (j *job) fallbackFor(t target, failed error) (target, error) {
	next, err := j.router.named([]string{t.name}, []string{j.req.Retry.FallbackModel}, "")
	if err == nil {
		err = next[0].fault
	}
	if err != nil {
		return t, fmt.Errorf("%w\nThe fallback cannot take over: %s", failed, err.Error())
	}
	return next[0], nil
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
