package providers

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/llm"
)

func TestWhatIsRetried(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		inStream := map[string]string{ollamaType: `{"error":"runner died"}` + "\n", openaiType: `data: {"error":{"message":"runner died"}}` + "\n\n" + done}
		midLine := f.piece(object{"content": "more"})[:20]
		for reason, first := range map[string]turn{
			"HTTP 500": fails(500, "x"), "HTTP 503": {status: 503}, "HTTP 429": fails(429, "x"), "HTTP 529": fails(529, "x"),
			"empty":       says(" "),
			"broke off":   {text: []string{"half"}, cut: true},
			"its end":     {text: []string{"half"}, raw: midLine},
			"runner died": {text: []string{"half"}, raw: inStream[f.kind]},
		} {
			once := newFake(t, f.kind, first, says("whole"))
			failsWith(t, once.try(llm.Request{Retry: attempts(1)}).err, reason)

			o := newFake(t, f.kind, first, says("whole")).ask(llm.Request{Retry: attempts(2)})
			equal(t, reason, o.text, "whole")
			holds(t, o.retries[0].Reason, reason)
		}
		for _, status := range []int{400, 401, 403, 404, 422} {
			f := newFake(t, f.kind, fails(status, "no way"))
			failsWith(t, f.try(llm.Request{Retry: attempts(3)}).err, "no way")
			equal(t, "requests", len(f.requests()), 1)
		}
	})
}

func TestBackoffDoublesUpToItsCeiling(t *testing.T) {
	const ms = time.Millisecond
	f := newFake(t, openaiType, fails(500, "x"), fails(500, "x"), fails(500, "x"), fails(429, "x"), fails(502, "still down"))
	policy := chains.RetryPolicy{MaxAttempts: 5, InitialBackoff: ms, MaxBackoff: 3 * ms, RateLimitMinWait: 9 * ms}
	o := f.try(llm.Request{Retry: policy})
	failsWith(t, o.err, "still down")
	var waits []time.Duration
	for _, retry := range o.retries {
		waits = append(waits, retry.Wait)
	}
	equal(t, "waits", waits, []time.Duration{ms, 2 * ms, 3 * ms, 9 * ms})

	policy.Jitter, policy.MaxAttempts = 0.5, 2
	if wait := f.try(llm.Request{Retry: policy}).retries[0].Wait; wait <= ms || wait > ms*3/2 {
		t.Errorf("with jitter: waited %v", wait)
	}
}

func limited(header, value string) turn {
	refusal := fails(429, "slow down")
	refusal.header = http.Header{header: {value}}
	return refusal
}

func TestShortRetryAfterIsAVisibleWaitThatCanBeCancelled(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		for header, value := range map[string]string{"Retry-After": "50", "Retry-After-Ms": "50000"} {
			f := newFake(t, f.kind, limited(header, value))
			ctx, cancel := context.WithCancel(t.Context())
			var wait time.Duration
			_, err := f.pool.Router(f.opts).Generate(ctx, llm.Request{Retry: attempts(2)}, func(d llm.Delta) { wait = d.Retry.Wait; cancel() })
			cancel()
			equal(t, header, wait, 50*time.Second)
			equal(t, "error", err, context.Canceled)
		}
	})
}

func TestLongRetryAfterOrNoQuotaFallsBackOrFails(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		for want, refusal := range map[string]turn{
			"2h17m39s":   limited("Retry-After", "8259"),
			"Try again":  limited("Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)),
			"Add credit": {status: 429, body: `{"error":{"message":"Spent.","code":"insufficient_quota"}}`},
		} {
			f := newFake(t, f.kind, refusal, refusal, says("ok"))
			f.models = append(f.models, installed{name: "spare"})
			policy := attempts(5)
			o := f.try(llm.Request{Retry: policy})
			failsWith(t, o.err, want)
			equal(t, "retries", o.retries, nil)

			policy.FallbackModel, policy.FallbackAfter = "spare", 4
			equal(t, "model", f.ask(llm.Request{Retry: policy}).Model, "box/spare")
		}
	})
}

func TestFallbackTakesOverAfterSoManyFailures(t *testing.T) {
	f := newFake(t, ollamaType, fails(500, "down"))
	f.models = append(f.models, installed{name: "spare"})
	policy := attempts(4)
	policy.FallbackModel, policy.FallbackAfter = "spare", 2
	failsWith(t, f.try(llm.Request{Retry: policy}).err, "box/spare: down")
	var asked []string
	for _, req := range f.requests() {
		asked = append(asked, req.Model)
	}
	equal(t, "models", asked, []string{"m", "m", "spare", "spare"})
}

func TestSilenceHasTwoLimits(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		never := make(chan struct{})
		f.turns, f.opts.FirstTokenTimeout = []turn{{stall: never}}, 20*time.Millisecond
		o := f.try(llm.Request{Retry: attempts(2)})
		failsWith(t, o.err, "first-token-timeout")
		equal(t, "retries", len(o.retries), 1)

		f = newFake(t, f.kind, turn{text: []string{"a"}, stall: never})
		f.opts.IdleTimeout = 20 * time.Millisecond
		failsWith(t, f.try(llm.Request{Retry: attempts(1)}).err, "idle-timeout")
	})
}

func TestTheIdleLimitDoesNotApplyBeforeTheFirstToken(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		f.turns = []turn{{stall: make(chan struct{})}}
		f.opts.FirstTokenTimeout, f.opts.IdleTimeout = 50*time.Millisecond, time.Nanosecond
		failsWith(t, f.try(llm.Request{Retry: attempts(1)}).err, "first-token-timeout")
	})
}

func TestCancelEndsAStreamWithItsCause(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fake) {
		f.turns = []turn{{text: []string{"a"}, stall: make(chan struct{})}}
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		stopped := errors.New("stopped")
		_, err := f.pool.Router(f.opts).Generate(ctx, llm.Request{Retry: attempts(3)}, func(llm.Delta) { cancel(stopped) })
		equal(t, "error", err, stopped)
		equal(t, "requests", len(f.requests()), 1)
	})
}
