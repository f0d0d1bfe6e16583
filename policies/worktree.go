package policies

import (
	"path/filepath"
	"slices"

	"github.com/catena/catena/schemas"
)

// A Worktree is a copy of a checkout, in which calls are made in its place. Each of its files
// is judged under the name that it has in the checkout, so every rule means what it means there.
type Worktree struct {
	// Both are absolute, with links resolved.
	Copy, Checkout string
}

// InWorktree returns the policy for calls whose root lies in a worktree.
func (p *Policy) InWorktree(w Worktree) *Policy {
	placed := *p
	placed.context.Worktree, placed.bounds = w, slices.Clone(p.bounds)
	for i, bound := range p.bounds {
		placed.bounds[i] = bound.InWorktree(w)
	}
	return &placed
}

// inCheckout gives the name that rules know a file by. Both have forward slashes.
func (w Worktree) inCheckout(name string) string {
	if rest, ok := under(filepath.ToSlash(w.Copy), name); ok {
		return cleanPath(filepath.Join(w.Checkout, rest))
	}
	return name
}

// inCopy gives the folder that stands for one of the checkout's.
func (w Worktree) inCopy(folder string) string {
	if rest, ok := under(filepath.ToSlash(w.Checkout), filepath.ToSlash(folder)); ok {
		return filepath.Join(w.Copy, rest)
	}
	return folder
}

func (w Worktree) isOriginal(name string) bool {
	_, inCheckout := under(filepath.ToSlash(w.Checkout), name)
	return inCheckout && w.inCheckout(name) == name
}

// leftBy reports whether a command runs in the checkout itself, or names a file of it.
func (w Worktree) leftBy(s *subject) bool {
	return w.Copy != "" && s.step != nil && (w.isOriginal(s.real.onDisk) || slices.ContainsFunc(s.step.Dirs, w.isOriginal))
}

func (w Worktree) refusal() Decision {
	return Decision{Action: Deny, Rule: schemas.Pos{File: "isolate"},
		Reason: "This work is done in a copy of " + w.Checkout + ", and no command may use the original. Use relative paths, or " + w.Copy + "."}
}
