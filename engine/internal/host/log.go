package host

import (
	"sync"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/journal"
)

// These bound how far the journal and the frontend lag behind steps that have no effect.
const (
	maxPending      = 512
	maxPendingBytes = 1 << 20
)

// A Log takes a run's events to the journal, and only then to the frontend.
// Events wait until the run is about to act or to block, so that all those
// between two effects cost one commit. After a failed write every call fails.
type Log struct {
	Run    string
	Writer *journal.Writer
	// Apply sees each new record at once, and Show when it is safe in the journal.
	Apply, Show func(journal.Record)
	// Watch, if set, sees each commit whole, internal records included.
	Watch func([]journal.Record)
	// Vault keeps secrets out of the journal.
	Vault *effects.Vault
	// Told holds the texts that [Log.NoticeOnce] has said. It may outlive the log.
	Told map[string]bool

	mu      sync.Mutex
	pending []journal.Record
	err     error
}

// Add queues an event.
func (l *Log) Add(e engine.Event) error { return l.record(e, 0) }

// NoticeOnce queues a notice, unless it has been given before. Its callers take turns.
func (l *Log) NoticeOnce(text string) error {
	if l.Told[text] {
		return nil
	}
	l.Told[text] = true
	return l.Add(engine.Noticed{Text: text})
}

func (l *Log) record(e engine.Event, request uint32) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return l.err
	}
	stored, withheld := l.Vault.Withhold(e)
	r := journal.Record{Run: l.Run, Time: time.Now(), Event: stored, Request: request}
	err := l.Writer.Add(r)
	if err == nil && withheld != nil {
		rest := journal.Withheld{Place: engine.Place{At: e.Address()}, Of: e.Type(), Text: withheld}
		err = l.Writer.Add(journal.Record{Run: r.Run, Time: r.Time, Event: rest})
	}
	if err != nil {
		return &engine.Halt{Err: &engine.Failure{At: e.Address(), Err: err}}
	}
	l.Apply(r)
	if secrets := l.Vault.Learn(stored); secrets != nil {
		note := journal.Record{Run: r.Run, Time: r.Time, Event: engine.SecretsFound{Secrets: secrets}}
		_ = l.Writer.Add(note) // it fails only for what is not JSON
		l.Apply(note)
	}
	return l.queue(r)
}

// Repeat queues an event that the journal already holds.
func (l *Log) Repeat(e engine.Event) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	stored, _ := l.Vault.Withhold(e)
	return l.queue(journal.Record{Run: l.Run, Time: time.Now(), Event: stored})
}

func (l *Log) queue(r journal.Record) error {
	r.Event = withoutValues(r.Event)
	l.pending = append(l.pending, r)
	if len(l.pending) >= maxPending || l.Writer.Gathered() >= maxPendingBytes {
		return l.flush()
	}
	return l.err
}

// withoutValues leaves out what is never stored, or a loop's old values would wait here with their events.
func withoutValues(event engine.Event) engine.Event {
	switch e := event.(type) {
	case engine.StepEnded:
		e.Input, e.Output = nil, nil
		return e
	case engine.LaneEnded:
		e.Input, e.Output = nil, nil
		return e
	}
	return event
}

// Flush commits and shows what is queued.
func (l *Log) Flush() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.flush()
}

// Sync is [Log.Flush], after which a power cut loses nothing.
func (l *Log) Sync() error {
	if err := l.Flush(); err != nil {
		return err
	}
	return storageFailed(l.Writer.Sync())
}

func (l *Log) flush() error {
	if l.err != nil || len(l.pending) == 0 {
		return l.err
	}
	if err := l.Writer.Commit(); err != nil {
		l.err = storageFailed(err)
		return l.err
	}
	pending := l.pending
	l.pending = l.pending[:0]
	defer clear(pending)
	if l.Watch != nil {
		l.Watch(pending)
	}
	for _, r := range pending {
		if !journal.IsInternal(r.Event) {
			l.Show(r)
		}
	}
	return nil
}

// announce commits and shows an event now. A failure stops the run at its next event.
func (l *Log) announce(e engine.Event) {
	if l.Add(e) == nil {
		_ = l.Flush()
	}
}

// delta shows an event that is never stored, after those that came before it.
func (l *Log) delta(e engine.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.flush() == nil {
		l.Show(journal.Record{Run: l.Run, Time: time.Now(), Event: e})
	}
}

func (l *Log) blob(value any) (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.Writer.Blob(value)
}
