package providers

import (
	"cmp"
	"hash/maphash"
	"maps"
	"sync"
	"time"
)

const (
	// lessonLife is how long what a refusal taught is believed. Servers are restarted with other settings.
	lessonLife = 30 * time.Minute
	// leastWindow is smaller than any window that a server really has.
	leastWindow = 2048
)

// lessons are what one model's refusals have taught. Nothing counts until a smaller
// request has been answered, and all of it lapses.
//
// A learnt window only brings on compaction and shifting. It fails no request, so
// the server still judges a prompt that cannot be made smaller, and by answering
// one as large as it had refused it proves the lesson wrong.
//
// A refusal that a shorter history cures may be about the size, or about something
// in the messages that went. So the first is only a suspicion, and a window is
// believed when it happens again, at about that size, to other messages.
//
// No window is guessed from a request that is no larger than one lately answered.
// Something else was wrong with it, or other requests had filled the server's cache.
type lessons struct {
	seed maphash.Seed // of the places

	mu sync.Mutex
	// omitted is by the last message of the request that was cured, and holds for those
	// that go on from it. It is replaced, and never changed.
	omitted map[place]omissions
	size    sizeLesson
	largest int // tokens of the largest request that was answered
	lapses  struct{ omitted, size, largest, modestImages time.Time }
}

// A sizeLesson is about a request that was too large, or may have been.
type sizeLesson struct {
	refused int // tokens, by our count
	window  int // 0 while it is only a suspicion
	// proven says that a smaller request has been answered since.
	proven bool
}

func (t target) lessons() *lessons {
	known, ok := t.learnt.Load(t.model)
	if !ok {
		known, _ = t.learnt.LoadOrStore(t.model, &lessons{seed: maphash.MakeSeed()})
	}
	return known.(*lessons)
}

// lock takes the mutex, and forgets what has lapsed.
func (l *lessons) lock() {
	l.mu.Lock()
	now := time.Now()
	if now.After(l.lapses.omitted) {
		l.omitted = nil
	}
	if now.After(l.lapses.size) {
		l.size = sizeLesson{}
	}
	if now.After(l.lapses.largest) {
		l.largest = 0
	}
}

func (l *lessons) recall() (omitted map[place]omissions, window int, modestImages bool) {
	l.lock()
	defer l.mu.Unlock()
	if l.size.proven {
		window = l.size.window
	}
	return l.omitted, window, time.Now().Before(l.lapses.modestImages)
}

// overflowed notes a request that the server called too long, with the window that it stated, or 0.
func (l *lessons) overflowed(tokens, stated int) {
	l.lock()
	defer l.mu.Unlock()
	window := cmp.Or(stated, windowBelow(tokens))
	saysNothingNew := tokens <= l.largest || l.size.window > 0 && window >= l.size.window
	if stated == 0 && saysNothingNew || window < leastWindow {
		return
	}
	l.size, l.lapses.size = sizeLesson{refused: tokens, window: window}, time.Now().Add(lessonLife)
}

// windowBelow guesses at the window of a server that refused so many tokens.
func windowBelow(refused int) int { return refused * 9 / 10 }

// cured notes the remedy that got an answer to a refused request, which ended at a place and had so many tokens.
func (l *lessons) cured(by remedy, end place, tokens int) {
	l.lock()
	defer l.mu.Unlock()
	lapse := time.Now().Add(lessonLife)
	if by.modestImages {
		l.lapses.modestImages = lapse
	}
	if len(by.omitted) > 0 {
		all := map[place]omissions{}
		maps.Copy(all, l.omitted)
		all[end] = by.omitted
		l.omitted, l.lapses.omitted = all, lapse
	}
	if !by.shortens || tokens <= l.largest || windowBelow(tokens) < leastWindow {
		return
	}
	lesson := sizeLesson{refused: tokens}
	if before := l.size.refused; before > 0 && max(before, tokens) < 2*min(before, tokens) {
		lesson.refused = min(before, tokens)
		lesson.window = windowBelow(lesson.refused)
	}
	if l.size.window > 0 && (lesson.window == 0 || lesson.window > l.size.window) {
		return
	}
	l.size, l.lapses.size = lesson, lapse
}

// answered notes a request that the server took. It returns the window that this proves, if that is news.
func (l *lessons) answered(tokens int) (learnt int) {
	l.lock()
	defer l.mu.Unlock()
	if tokens >= l.largest {
		l.largest, l.lapses.largest = tokens, time.Now().Add(lessonLife)
	}
	switch {
	case tokens >= l.size.refused:
		l.size = sizeLesson{}
	case !l.size.proven:
		l.size.proven = true
		return l.size.window
	}
	return 0
}
