package acp

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	quick "github.com/segmentio/encoding/json"
)

const (
	// backlogPause is the backlog at which runs wait for the editor.
	backlogPause = 256 << 10
	// backlogLimit ends the connection. Only an editor that keeps sending
	// requests and reads no response gets there.
	backlogLimit = 4 * maxFrameBytes
	// joinWindow is how long a text's further pieces gather after one was sent.
	// It is less than an editor takes to draw a frame.
	joinWindow = 4 * time.Millisecond
)

var errEditorStalled = errors.New("the editor has stopped reading responses")

// A stream is a kind of frame whose text may be joined to that of the one before.
type stream struct{ head, tail string }

// An outbox is the one way to the editor. It keeps frames in order, and
// queueing one never blocks: a goroutine writes whatever has gathered.
type outbox struct {
	w      io.Writer
	log    *frameLog
	hangUp func(error)
	// ready says that something is queued, and urgent that it is more than a text going on.
	ready, urgent chan struct{}
	stopped       chan struct{}

	mu      sync.Mutex
	pending []byte
	last    *stream // of the newest frame, written or not
	taken   chan struct{}
	closed  bool
}

func newOutbox(w io.Writer, log *frameLog, hangUp func(error)) *outbox {
	o := &outbox{
		w: w, log: log, hangUp: hangUp,
		ready: make(chan struct{}, 1), urgent: make(chan struct{}, 1), stopped: make(chan struct{}),
	}
	go o.run()
	return o
}

// Write queues one whole frame from the SDK.
func (o *outbox) Write(frame []byte) (int, error) {
	o.frame("", frame, "")
	return len(frame), nil
}

func (o *outbox) frame(head string, body []byte, tail string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queue(nil, head, body, tail)
}

// text queues the next piece of a stream, inside the last frame if that is still here.
func (o *outbox) text(s *stream, text string) {
	quoted := quick.AppendEscape(make([]byte, 0, len(text)+16), text, 0)
	o.mu.Lock()
	defer o.mu.Unlock()
	head := s.head
	if o.last == s && len(o.pending) > 0 && !o.closed {
		head, o.pending = "", o.pending[:len(o.pending)-len(s.tail)]
	}
	o.queue(s, head, quoted[1:len(quoted)-1], s.tail)
}

func (o *outbox) queue(s *stream, head string, body []byte, tail string) {
	if o.closed {
		return
	}
	o.pending = append(append(append(o.pending, head...), body...), tail...)
	if len(o.pending) > backlogLimit {
		o.closed = true
		o.hangUp(errEditorStalled)
	}
	if s == nil || s != o.last || len(o.pending) > backlogPause {
		nudge(o.urgent)
	}
	o.last = s
	nudge(o.ready)
}

func nudge(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// waitForRoom returns once the editor has nearly caught up, or ctx has ended.
func (o *outbox) waitForRoom(ctx context.Context) {
	o.mu.Lock()
	if len(o.pending) <= backlogPause {
		o.mu.Unlock()
		return
	}
	if o.taken == nil {
		o.taken = make(chan struct{})
	}
	taken := o.taken
	o.mu.Unlock()
	select {
	case <-taken:
	case <-ctx.Done():
	}
}

// take swaps what is queued for an empty buffer.
func (o *outbox) take(spare []byte) (batch []byte, midText, closed bool) {
	if cap(spare) > 2*backlogPause {
		spare = nil // one large frame must not hold its memory for good
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	batch, o.pending = o.pending, spare[:0]
	if o.taken != nil {
		close(o.taken)
		o.taken = nil
	}
	select {
	case <-o.urgent:
	default:
	}
	return batch, o.last != nil, o.closed
}

func (o *outbox) run() {
	defer close(o.stopped)
	var batch []byte
	var midText, closed bool
	for !closed {
		<-o.ready
		if batch, midText, closed = o.take(batch); len(batch) == 0 {
			continue
		}
		o.log.record(fromAgent, batch)
		if _, err := o.w.Write(batch); err != nil {
			o.hangUp(err)
			return
		}
		if midText {
			select {
			case <-o.urgent:
			case <-time.After(joinWindow):
			}
		}
	}
}

// close writes what is queued, if the editor takes it in time.
func (o *outbox) close(patience time.Duration) {
	o.mu.Lock()
	o.closed = true
	o.mu.Unlock()
	nudge(o.urgent)
	nudge(o.ready)
	select {
	case <-o.stopped:
	case <-time.After(patience):
	}
}
