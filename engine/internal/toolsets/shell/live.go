package shell

import (
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/catena/catena/engine/internal/panics"
)

const (
	liveBytes    = 128 << 10
	liveInterval = 50 * time.Millisecond
)

// A live shows a running command's output from a goroutine of its own, so that
// a slow frontend neither holds up the command nor costs it output.
type live struct {
	show       func(string)
	stop, done chan struct{}
	bug        error // a panic of show, set before done is closed

	mu      sync.Mutex
	pending []byte
	taken   int
}

func startLive(show func(string)) *live {
	l := &live{show: show, stop: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(l.done)
		l.bug = panics.Catch(l.run)
	}()
	return l
}

func (l *live) run() error {
	ticker := time.NewTicker(liveInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			l.flush(false)
		case <-l.stop:
			l.flush(true)
			return nil
		}
	}
}

func (l *live) add(p []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.taken > liveBytes {
		return
	}
	l.pending = append(l.pending, p[:min(len(p), liveBytes-l.taken)]...)
	if l.taken += len(p); l.taken > liveBytes {
		l.pending = append(l.pending, "\n[Further output is not shown while the command runs.]\n"...)
	}
}

func (l *live) flush(last bool) {
	l.mu.Lock()
	end := len(l.pending)
	if !last {
		end = wholeRunes(l.pending)
	}
	text := string(l.pending[:end])
	l.pending = l.pending[end:]
	l.mu.Unlock()
	if text != "" {
		l.show(strings.ToValidUTF8(text, "\uFFFD"))
	}
}

func (l *live) finish() {
	close(l.stop)
	if <-l.done; l.bug != nil {
		panic(l.bug) // here it fails the run, and not the process
	}
}

// wholeRunes returns the length of p without a character that is still arriving.
func wholeRunes(p []byte) int {
	for i := len(p) - 1; i >= max(0, len(p)-utf8.UTFMax); i-- {
		if utf8.RuneStart(p[i]) && !utf8.FullRune(p[i:]) {
			return i
		}
	}
	return len(p)
}
