package providers

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/catena/catena/engine/internal/providers/wire"
)

// A local model may read a long prompt for many minutes, and Ollama is silent
// for as long as a tool call takes to write.
const (
	localFirstToken  = 30 * time.Minute
	localIdle        = 15 * time.Minute
	hostedFirstToken = 10 * time.Minute
	hostedIdle       = 5 * time.Minute
)

// A watchdog ends a request whose server has gone silent.
type watchdog struct {
	timer       *time.Timer
	first, idle time.Duration
	started     atomic.Bool
	cancel      context.CancelCauseFunc
}

func (r *Router) watch(ctx context.Context, local bool) (context.Context, *watchdog) {
	first, idle := hostedFirstToken, hostedIdle
	if local {
		first, idle = localFirstToken, localIdle
	}
	first, idle = cmp.Or(r.opts.FirstTokenTimeout, first), cmp.Or(r.opts.IdleTimeout, idle)
	ctx, cancel := context.WithCancelCause(ctx)
	w := &watchdog{first: first, idle: idle, cancel: cancel}
	w.timer = time.AfterFunc(first, func() {
		reason := fmt.Sprintf("no first token in %v (the setting first-token-timeout)", first)
		if w.started.Load() {
			reason = fmt.Sprintf("the reply stalled for %v (the setting idle-timeout)", idle)
		}
		cancel(&wire.Error{Kind: wire.Transient, Reason: reason})
	})
	return ctx, w
}

// pause stops the clock while output is handed on: a slow reader is not a slow server.
func (w *watchdog) pause() {
	w.timer.Stop()
	w.started.Store(true)
}

// resume starts the clock afresh. Until there is output the longer limit holds,
// since a server may greet a request and only then read its prompt.
func (w *watchdog) resume() {
	if w.started.Load() {
		w.timer.Reset(w.idle)
	} else {
		w.timer.Reset(w.first)
	}
}

func (w *watchdog) end() {
	w.timer.Stop()
	w.cancel(nil)
}
