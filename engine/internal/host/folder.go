package host

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/internal/worktree"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// A worktree lives from its [journal.FolderEntered] to its [journal.WorktreeLeft], over any number
// of passes, in a folder that is named after its run and its address. A pass that finds the first
// record makes none: it uses the one that is there. If none is, the body may still be replayed,
// as one whose work is on record is, but may do nothing new, since its earlier edits would be missing.
// The exception is a body that failed before it did any work: its worktree is dropped, and made again at need.

// The parts of a step or a lane at which its folder is recorded.
const (
	enteredPart = "folder"
	leftPart    = "diff"
)

var _, _, _, _ engine.FolderHost = (*localLane)(nil), reusingLane{}, replayer{}, indexer{}

func (l *localLane) InFolder(at engine.Address, folder engine.Folder, body func(engine.Host) error) (engine.Changes, error) {
	entered, err := l.enter(at, folder)
	if err != nil {
		return engine.Changes{}, err
	}
	inner := *l
	inner.Effects, inner.dir = l.Effects.In(entered.Dir), entered.Dir
	if !entered.Isolated {
		return engine.Changes{}, body(&inner)
	}
	tree := l.treeAt(at, entered.Top)
	if tree.Dropped() && l.stopped() == nil {
		if err := l.Effects.MakeWorktree(l.ctx, tree, entered.Dir); err != nil {
			return engine.Changes{}, cmp.Or(l.stopped(), failure(entered.At.Part("again"), err.Error()))
		}
	}
	inner.isolated, inner.worked = true, new(atomic.Bool)
	if !tree.Exists() {
		inner.lost = lostWorktree(at)
	}
	err = func() error {
		var stopJobs func()
		inner.Effects, stopJobs = inner.Effects.InWorktree(tree)
		defer stopJobs()
		return body(&inner)
	}()
	var changes engine.Changes
	if err == nil {
		changes, err = l.leave(at, tree, inner.lost)
	}
	mayResume := err != nil && (!folder.GoesOn || isHalt(err) || errors.Is(err, llm.ErrNoAccess))
	switch {
	case inner.lost != nil:
	case !mayResume:
		err = cmp.Or(l.discard(tree), err)
	case engine.OutcomeOf(err) != engine.Waiting && !inner.worked.Load() && l.isUnchanged(tree):
		_ = tree.Drop() // what stays goes with the run
	case l.isolated:
		l.worked.Store(true) // the worktree that is kept borrows from the one around it
	}
	return changes, err
}

// noteWork marks the lane's worktree as needed once a call that will not be made again may have changed it,
// if only in files that git ignores.
func (l *localLane) noteWork(call tools.Call, outcome engine.Outcome) {
	if l.isolated && outcome == engine.Done && actsInFolder(call) && !l.Effects.IsReadOnly(call) {
		l.worked.Store(true)
	}
}

// isUnchanged is false too if that cannot be told, as when the whole run is cancelled.
func (l *localLane) isUnchanged(tree worktree.Tree) bool {
	changes, err := l.Effects.Diff(l.Run.ctx, tree)
	return err == nil && changes.Diff == ""
}

func (l *localLane) treeAt(at engine.Address, top string) worktree.Tree {
	name := sha256.Sum256([]byte(at))
	return worktree.Tree{Dir: filepath.Join(l.Worktrees, l.Log.Run, hex.EncodeToString(name[:8])), Source: filepath.Join(l.Effects.Root(), top)}
}

func (l *localLane) enter(body engine.Address, folder engine.Folder) (journal.FolderEntered, error) {
	at, request := body.Part(enteredPart), fingerprint(folder.Dir, strconv.FormatBool(folder.Isolated))
	entered, recorded, found := recalled[journal.FolderEntered](l.Past, at)
	if found {
		return entered, cmp.Or(l.Past.check(entered, recorded, request), failure(at, entered.Error))
	}
	if err := cmp.Or(l.stopped(), l.Log.Flush()); err != nil {
		return entered, err
	}
	entered, err := l.prepare(body, folder)
	if err != nil {
		if stopped := l.stopped(); stopped != nil {
			return entered, stopped
		}
		entered = journal.FolderEntered{Error: err.Error()}
	}
	entered.At = at
	return entered, cmp.Or(l.Log.record(entered, request), failure(at, entered.Error))
}

func (l *localLane) prepare(body engine.Address, folder engine.Folder) (entered journal.FolderEntered, err error) {
	entered.Isolated = folder.Isolated
	if entered.Dir, err = l.Effects.FindFolder(cmp.Or(folder.Dir, ".")); err != nil || !folder.Isolated {
		return entered, err
	}
	top, err := worktree.Top(l.Effects.Root())
	if err != nil {
		return entered, err
	}
	if entered.Top, err = filepath.Rel(l.Effects.Root(), top); err != nil {
		return entered, err
	}
	return entered, l.Effects.MakeWorktree(l.ctx, l.treeAt(body, entered.Top), entered.Dir)
}

func (l *localLane) leave(body engine.Address, tree worktree.Tree, lost error) (engine.Changes, error) {
	at := body.Part(leftPart)
	left, _, found := recalled[journal.WorktreeLeft](l.Past, at)
	if found {
		return left.Changes, failure(at, left.Error)
	}
	if err := cmp.Or(l.stopped(), lost); err != nil {
		return engine.Changes{}, err
	}
	left.At = at
	if changes, err := l.Effects.Diff(l.ctx, tree); err == nil {
		left.Changes = changes
	} else if stopped := l.stopped(); stopped != nil {
		return engine.Changes{}, stopped
	} else if errors.Is(err, worktree.ErrPruned) {
		return engine.Changes{}, startAnew(body, fmt.Sprintf("can give no diff, since %v. Its edits are in %s; copy what you need, and", err, tree.Copy()))
	} else {
		left.Error = fmt.Sprintf("the worktree %s: %v", tree.Copy(), err)
	}
	return left.Changes, cmp.Or(l.Log.Add(left), failure(at, left.Error))
}

// discard removes a worktree once a power cut could no longer take the record of its work.
func (l *localLane) discard(tree worktree.Tree) error {
	if err := l.Log.Sync(); err != nil {
		return err
	}
	if err := worktree.Remove(tree.Dir); err != nil {
		return l.Log.Add(engine.Noticed{Text: fmt.Sprintf("A worktree is left over, and can be deleted: %v", err)})
	}
	return nil
}

// failure is the error that a record holds, or nil.
func failure(at engine.Address, text string) error {
	if text == "" {
		return nil
	}
	return &engine.Failure{At: at, Err: errors.New(text)}
}

func lostWorktree(at engine.Address) error { return startAnew(at, "is gone, and its edits with it:") }

// startAnew halts the run for a worktree in which it cannot go on.
func startAnew(at engine.Address, why string) error {
	places := slices.Collect(at.Outward())
	err := fmt.Errorf("the worktree of %s %s start that task anew with `catena resume RUN --from %s`", at, why, places[len(places)-1])
	return &engine.Halt{Err: &engine.Failure{Err: err}}
}

// SweepWorktrees removes those in a [Run.Worktrees] that no pass can use again, which are all but those of the resumable run.
// What stays goes with the session.
func SweepWorktrees(dir, resumable string) {
	runs, err := os.ReadDir(dir)
	if err != nil {
		return
	}
	for _, run := range runs {
		if run.Name() != resumable {
			_ = worktree.Remove(filepath.Join(dir, run.Name()))
		}
	}
	for _, mayBeEmpty := range []string{filepath.Join(dir, resumable), dir, filepath.Dir(dir)} {
		_ = os.Remove(mayBeEmpty)
	}
}

func (l reusingLane) InFolder(at engine.Address, folder engine.Folder, body func(engine.Host) error) (engine.Changes, error) {
	return l.localLane.InFolder(at, folder, func(inner engine.Host) error { return body(l.Around(inner)) })
}

func (r replayer) InFolder(at engine.Address, _ engine.Folder, body func(engine.Host) error) (engine.Changes, error) {
	return r.past.replayFolder(at, func(journal.FolderEntered) error { return body(r) })
}

func (x indexer) InFolder(at engine.Address, _ engine.Folder, body func(engine.Host) error) (engine.Changes, error) {
	return x.source.past.replayFolder(at, func(entered journal.FolderEntered) error {
		x.dir = entered.Dir
		return body(x)
	})
}

func (p *Past) replayFolder(at engine.Address, body func(journal.FolderEntered) error) (engine.Changes, error) {
	entered, _, found := recalled[journal.FolderEntered](p, at.Part(enteredPart))
	if err := cmp.Or(unless(found), failure(entered.At, entered.Error)); err != nil {
		return engine.Changes{}, err
	}
	if err := body(entered); err != nil || !entered.Isolated {
		return engine.Changes{}, err
	}
	left, _, found := recalled[journal.WorktreeLeft](p, at.Part(leftPart))
	return left.Changes, cmp.Or(unless(found), failure(left.At, left.Error))
}

// Changes gives those of the isolated step or lane at an address.
func (p *Past) Changes(at engine.Address) (_ engine.Changes, found bool) {
	left, _, found := recalled[journal.WorktreeLeft](p, at.Part(leftPart))
	return left.Changes, found && left.Error == ""
}

// isolatedBodies are the steps and lanes of a run that had a worktree.
type isolatedBodies map[engine.Address]bool

func (b isolatedBodies) note(entered journal.FolderEntered) {
	if entered.Isolated {
		b[entered.At.Parent()] = true
	}
}

// outermostAround gives "" for an address that lies in none.
func (b isolatedBodies) outermostAround(inner engine.Address) (body engine.Address) {
	for at := range inner.Outward() {
		if b[at] {
			body = at
		}
	}
	return body
}

// actsInFolder reports whether a call is one whose work depends on the folder that it is made in.
// In a worktree that work is gone with the run, so another run neither reuses it nor takes it for a repeat.
func actsInFolder(call tools.Call) bool {
	toolset := schemas.CanonicalToolset(call.Toolset)
	return toolset == schemas.FilesToolset || toolset == schemas.ShellToolset || toolset == schemas.ACPAgentToolset
}

// inDir gives a call as a [Stock] compares it: the same arguments in another folder are another change.
func inDir(call tools.Call, dir string) tools.Call {
	if dir != "" && actsInFolder(call) {
		call.Args = slices.Concat(call.Args, []byte(" in "+dir))
	}
	return call
}
