package undo

import (
	"slices"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/conversation"
	"github.com/catena/catena/engine/internal/journal"
)

// A turnChanges is what one turn's file tools changed.
type turnChanges struct {
	run, title string
	first      []journal.FileChanging // to each file
	trails     map[string]trail       // by path
}

// A trail follows a file through a turn's writes. The copy from before the first
// may be put back only if each write started from what the one before it left.
type trail struct {
	// left holds the digests of what the last write may have left: it may have failed, or been tidied.
	left []string
	// broken says that someone else wrote between two of them.
	broken bool
}

func (t trail) then(write journal.FileChanging) trail {
	if write.From != "" {
		t.broken = t.broken || t.left != nil && !slices.Contains(t.left, write.From)
		t.left = []string{write.From}
	}
	t.left = append(t.left, write.After)
	return t
}

// A stack holds the turns that /undo has yet to take back, oldest first.
// Only the last turn is there without having changed a file.
type stack []*turnChanges

func (u *stack) apply(r journal.Record) {
	switch e := r.Event.(type) {
	case engine.RunStarted:
		if !e.Aside {
			u.push(r.Run, conversation.Title(e))
		}
	case journal.FileChanging:
		if u.top() == nil || u.top().run != r.Run {
			u.push(r.Run, "a resumed turn")
		}
		turn := u.top()
		if turn.trails[e.Path].left == nil {
			turn.first = append(turn.first, e)
		}
		turn.trails[e.Path] = turn.trails[e.Path].then(e)
	case journal.Undone:
		u.pop()
	}
}

func (u *stack) push(run, title string) {
	if top := u.top(); top != nil && top.first == nil {
		u.pop()
	}
	*u = append(*u, &turnChanges{run: run, title: title, trails: map[string]trail{}})
}

func (u *stack) pop() { *u = (*u)[:max(len(*u)-1, 0)] }

func (u *stack) top() *turnChanges {
	if len(*u) == 0 {
		return nil
	}
	return (*u)[len(*u)-1]
}
