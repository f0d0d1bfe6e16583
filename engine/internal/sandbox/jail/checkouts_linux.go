package jail

import (
	"path"
	"sync"
)

// checkouts keeps a checkout that left a file behind from passing for a whole one.
//
// Where git cannot replace or remove a file, it prints a line, writes its index
// as if it had, and may well succeed. The old file then looks like an edit, and
// the next commit would undo the branch's version. So if a thread that was
// refused a file goes on to write an index, the command fails, and no other
// process of it may change an index. That thread may, lest a rebase stop halfway.
type checkouts struct {
	mu sync.Mutex
	// refused are the files outside git's folders that each thread could not change.
	refused map[uint32][]string
	// partial is the thread that has left files behind, or 0.
	partial uint32
}

// leftAsItWas records that the thread could not change a file.
func (r *request) leftAsItWas(name string) {
	const mostThreads, mostFiles = 10_000, 10
	c := &r.checkouts
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.refused) == mostThreads {
		clear(c.refused)
	}
	if _, inGit := r.guard.inGit(name); !inGit && len(c.refused[r.thread]) < mostFiles {
		c.refused[r.thread] = append(c.refused[r.thread], name)
	}
}

// renamed looks out for git's writing of an index.
func (r *request) renamed(source spot) {
	if !r.isIndexLock(source.path) {
		return
	}
	c := &r.checkouts
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range c.refused[r.thread] {
		r.note(NotCheckedOut, name)
		c.partial = r.thread
	}
}

func (b *broker) isIndexLock(name string) bool {
	if path.Base(name) != "index.lock" {
		return false
	}
	_, inGit := b.guard.inGit(name)
	return inGit
}

// leftFilesBehind gives the thread whose checkout did so, or 0.
func (c *checkouts) leftFilesBehind() uint32 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.partial
}
