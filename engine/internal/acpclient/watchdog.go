package acpclient

import (
	"sync"
	"time"
)

// A watchdog barks after a silence. The time in which the agent waits for Catena is none.
type watchdog struct {
	mu    sync.Mutex
	timer *time.Timer
	limit time.Duration
	holds int
}

func (w *watchdog) start(limit time.Duration, bark func(limit time.Duration)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.limit, w.timer = limit, time.AfterFunc(limit, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		bark(w.limit)
	})
}

// hold stops the count, and returns what starts it anew.
func (w *watchdog) hold() (resume func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.holds++
	w.timer.Stop()
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.holds--; w.holds == 0 {
			w.timer.Reset(w.limit)
		}
	}
}

func (w *watchdog) allow(limit time.Duration) {
	defer w.hold()()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.limit = limit
}
