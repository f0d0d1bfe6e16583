package acp

import (
	"cmp"
	"context"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine/session"
)

const (
	// repeatDelay outlasts the time in which Zed drops the updates of a thread that it has just opened.
	repeatDelay = 2 * time.Second
	// reviewDelay keeps the search for new commands and chains out of the way of a next turn.
	reviewDelay = 250 * time.Millisecond
)

// announced is what the editor has been told about a thread, apart from its transcript.
type announced struct {
	commands atomic.Pointer[sdk.SessionAvailableCommandsUpdate]
	listing  sync.Mutex // keeps an older list of commands from following a newer one

	// Only a turn or a replay touches these.
	title  string
	window int
	review *time.Timer

	mu sync.Mutex
	// open says that the editor has the response that opened the thread.
	open bool
	// stale says that the options have changed since that response was made.
	stale   bool
	options []sdk.SessionConfigOption
	mode    sdk.SessionModeId
}

// introduce gives the settings for the response to a request, and has the commands follow that response.
func (t *thread) introduce(request context.Context) settings {
	t.told.mu.Lock()
	defer t.told.mu.Unlock()
	now := t.settings()
	t.told.options, t.told.mode = now.options, now.mode()
	context.AfterFunc(request, t.whileOpen(func() {
		t.session.Prepare()
		t.told.mu.Lock()
		t.told.open = true
		t.told.mu.Unlock()
		t.repeatSettings()
		t.announceCommands(true)
		time.AfterFunc(repeatDelay, t.whileOpen(func() {
			t.repeatSettings()
			t.repeatCommands()
		}))
	}))
	return now
}

// whileOpen wraps work that is put off, and so may find the thread closed.
func (t *thread) whileOpen(work func()) func() {
	return func() {
		if open, _ := t.agent.thread(t.id); open == t && t.agent.life.Err() == nil {
			_, _ = t.agent.guard(func() (any, error) { work(); return nil, nil }) // it logs a panic
		}
	}
}

// settingsChanged may be called before the thread has its session.
func (t *thread) settingsChanged() {
	t.told.mu.Lock()
	t.told.stale = true
	open := t.told.open || t.activity() != nil
	t.told.mu.Unlock()
	if open {
		t.announceSettings()
		t.announceCommands(false)
	}
}

func (t *thread) repeatSettings() {
	t.told.mu.Lock()
	stale := t.told.stale
	if stale {
		t.told.options = nil
	}
	t.told.mu.Unlock()
	if stale {
		t.announceSettings()
	}
}

// announceSettings sends the mode and the complete list of options, each if it has changed.
func (t *thread) announceSettings() settings {
	t.told.mu.Lock()
	defer t.told.mu.Unlock()
	now := t.settings()
	if now.mode() != t.told.mode {
		t.told.mode = now.mode()
		t.transcript.send(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: now.mode()}})
	}
	if !reflect.DeepEqual(now.options, t.told.options) {
		t.told.options = now.options
		t.transcript.send(sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: now.options}})
	}
	return now
}

func (t *thread) announceCommands(evenIfSame bool) {
	t.told.listing.Lock()
	defer t.told.listing.Unlock()
	list := &sdk.SessionAvailableCommandsUpdate{}
	for _, c := range t.session.Commands() {
		command := sdk.AvailableCommand{Name: c.Name, Description: oneLine(c.Description)}
		if c.Hint != "" {
			command.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: oneLine(c.Hint)}}
		}
		list.AvailableCommands = append(list.AvailableCommands, command)
	}
	if old := t.told.commands.Swap(list); evenIfSame || !reflect.DeepEqual(old, list) {
		t.repeatCommands()
	}
}

// repeatCommands sends the last list that was found, and reads no file.
func (t *thread) repeatCommands() {
	if list := t.told.commands.Load(); list != nil {
		t.transcript.send(sdk.SessionUpdate{AvailableCommandsUpdate: list})
	}
}

// reviewSoon announces the commands and chains that a turn, or the person, has added or removed.
func (t *thread) reviewSoon() {
	if t.told.review != nil {
		t.told.review.Reset(reviewDelay)
		return
	}
	t.told.review = time.AfterFunc(reviewDelay, t.whileOpen(func() {
		t.announceCommands(false)
		t.announceSettings()
	}))
}

// announceTitle also makes the editor refresh its list of threads.
func (t *thread) announceTitle() {
	if title := t.session.Info().Title; title != t.told.title {
		t.told.title = title
		t.transcript.send(sdk.SessionUpdate{SessionInfoUpdate: &sdk.SessionSessionInfoUpdate{Title: sdk.PatchSet(oneLine(title))}})
	}
}

// announceUsage keeps the last window for a history that has been emptied.
func (t *thread) announceUsage(usage session.Usage) {
	if t.told.window = cmp.Or(usage.Window, t.told.window); t.told.window > 0 {
		update := &sdk.SessionUsageUpdate{Used: int64(usage.Used), Size: int64(t.told.window)}
		if usage.Cost.Known {
			update.Cost = &sdk.Cost{Amount: usage.Cost.Dollars(), Currency: "USD"}
		}
		t.transcript.send(sdk.SessionUpdate{UsageUpdate: update})
	}
}
