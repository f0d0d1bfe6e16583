package acp

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"
)

const (
	// backlogPause is the backlog at which runs wait for the editor.
	backlogPause = 256 << 10
	// backlogLimit ends the connection. Only an editor that keeps sending
	// requests and reads no response gets there.
	backlogLimit = 4 * maxFrameBytes
)

var errEditorStalled = errors.New("the editor has stopped reading responses")

// An outbox is the writer to which the SDK gives its frames. The SDK has no
// queue, so an editor that stops reading would block a turn beyond the reach of
// a cancel. Here a write never blocks: a goroutine passes on what has gathered.
type outbox struct {
	w       io.Writer
	log     *frameLog
	hangUp  func(error)
	stopped chan struct{}

	mu      sync.Mutex
	queued  sync.Cond
	pending []byte
	// taken is closed, and replaced, when pending is taken to be written.
	taken  chan struct{}
	closed bool
}

func newOutbox(w io.Writer, log *frameLog, hangUp func(error)) *outbox {
	o := &outbox{w: w, log: log, hangUp: hangUp, stopped: make(chan struct{}), taken: make(chan struct{})}
	o.queued.L = &o.mu
	go o.run()
	return o
}

// Write queues one whole frame.
func (o *outbox) Write(frame []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return len(frame), nil
	}
	o.pending = append(o.pending, frame...)
	if len(o.pending) > backlogLimit {
		o.closed = true
		o.hangUp(errEditorStalled)
	}
	o.queued.Signal()
	return len(frame), nil
}

// waitForRoom returns once the editor has nearly caught up, or ctx has ended.
func (o *outbox) waitForRoom(ctx context.Context) {
	o.mu.Lock()
	full, taken := len(o.pending) > backlogPause, o.taken
	o.mu.Unlock()
	if !full {
		return
	}
	select {
	case <-taken:
	case <-ctx.Done():
	}
}

// take waits for frames. It gives none once the outbox is closed and empty.
func (o *outbox) take() []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.pending) == 0 && !o.closed {
		o.queued.Wait()
	}
	frames := o.pending
	o.pending = nil
	close(o.taken)
	o.taken = make(chan struct{})
	return frames
}

func (o *outbox) run() {
	defer close(o.stopped)
	for frames := o.take(); len(frames) > 0; frames = o.take() {
		o.log.record(fromAgent, frames)
		if _, err := o.w.Write(frames); err != nil {
			o.hangUp(err)
			return
		}
	}
}

// close writes what is queued, if the editor takes it in time.
func (o *outbox) close(patience time.Duration) {
	o.mu.Lock()
	o.closed = true
	o.queued.Signal()
	o.mu.Unlock()
	select {
	case <-o.stopped:
	case <-time.After(patience):
	}
}
