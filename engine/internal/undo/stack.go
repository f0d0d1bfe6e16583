package undo

import (
	"slices"

	"github.com/catena/catena/engine/internal/journal"
)

// A turnChanges is what one turn's file tools changed.
type turnChanges struct {
	run, title string
	first      []journal.FileChanging // to each file
	trails     map[string]trail       // by path
	// turn counts the conversation's turns up to this one.
	turn int
	// takenBack says that its files have been restored, but for those in left.
	takenBack bool
	left      []string
}

func (c *turnChanges) add(write journal.FileChanging) {
	if c.trails[write.Path].left == nil {
		c.first = append(c.first, write)
	}
	c.trails[write.Path] = c.trails[write.Path].then(write)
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

func (u *stack) push(run, title string, turn int) {
	if top := u.top(); top != nil && top.first == nil {
		u.pop()
	}
	*u = append(*u, &turnChanges{run: run, title: title, turn: turn, trails: map[string]trail{}})
}

// after gives the changes that were made after the first n turns.
func (u *stack) after(n int) []*turnChanges {
	if i := slices.IndexFunc(*u, func(c *turnChanges) bool { return c.turn > n }); i >= 0 {
		return (*u)[i:]
	}
	return nil
}

func (u *stack) pop() { *u = (*u)[:max(len(*u)-1, 0)] }

func (u *stack) top() *turnChanges {
	if len(*u) == 0 {
		return nil
	}
	return (*u)[len(*u)-1]
}
