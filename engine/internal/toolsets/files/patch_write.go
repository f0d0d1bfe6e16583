package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

// write makes all of a draft's changes or none.
//
// The session has a copy of every file before the first is touched, so /undo
// mends even a process that is killed halfway. Removals come first, since a
// file may give its name to a folder, or a folder to a file. Taking the changes
// back in the opposite order, here or by /undo, is then always possible.
func (p *patchCall) write(ctx context.Context) error {
	changed := p.changed()
	stays := func(t *target) bool { return t.will.exists }
	goes := func(t *target) bool { return !t.will.exists }
	order := append(slices.DeleteFunc(slices.Clone(changed), stays), slices.DeleteFunc(changed, goes)...)

	before := make([]tools.FileState, len(order))
	for i, t := range order {
		before[i] = p.stateOf(t)
		if err := t.announce(tools.FileChange{Before: &before[i], From: t.was.identity(), After: t.will.identity()}); err != nil {
			return err
		}
	}
	for _, t := range order { // storing the copies has waited for the journal
		was := t.was
		t.was = node{}
		if err := p.load(ctx, t); err != nil {
			return err
		}
		if t.was != was {
			return t.errJustChanged()
		}
	}
	ctx = context.WithoutCancel(ctx)
	for i, t := range order {
		if err := t.become(ctx); err != nil {
			return takeBack(ctx, order[:i+1], before, err)
		}
	}
	return nil
}

func (t *target) announce(change tools.FileChange) error {
	if t.env.Changing == nil {
		return nil
	}
	change.Path = t.path
	return t.env.Changing(change)
}

func (p *patchCall) stateOf(t *target) tools.FileState {
	if t.was.exists {
		return tools.FileState{Data: []byte(t.was.raw), Mode: t.was.mode}
	}
	state := *t.stateOf(content{})
	for dir := filepath.Dir(t.path); t.covered && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if p.byPath[dir] != nil {
			state.Missing = dir
		}
	}
	return state
}

func (t *target) become(ctx context.Context) error {
	if !t.will.exists {
		if err := os.Remove(t.path); err != nil {
			return toolkit.PathError(t.name, err)
		}
		// As git does, take away the folders that this leaves empty.
		for dir := filepath.Dir(t.path); dir != t.root && !toolkit.Within(dir, t.env.Dir) && os.Remove(dir) == nil; {
			dir = filepath.Dir(dir)
		}
		return nil
	}
	if err := t.tracker.put(ctx, t.request, t.was, t.will); err != nil || !t.throughEditor(t.will) {
		return err
	}
	// An editor that tidies the text and does not save it leaves something else.
	if now, _, err := t.tracker.loadNode(ctx, t.request); err == nil && now.raw != t.will.raw {
		return t.announce(tools.FileChange{After: now.identity()})
	}
	return nil
}

// takeBack restores the files that were written, of which the last failed, and says how things stand.
func takeBack(ctx context.Context, written []*target, before []tools.FileState, cause error) error {
	var failures []error
	for i, t := range slices.Backward(written) {
		now, _, err := t.tracker.loadNode(ctx, t.request)
		switch {
		case t.was.exists && now != t.was:
			err = t.tracker.put(ctx, t.request, now, t.was)
		case t.was.exists:
		case now.exists:
			err = removeCreated(t.path, before[i].Missing)
		default:
			err = nil
			removeEmptyFolders(t.path, before[i].Missing)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s could not be put back: %w", t.name, err))
		}
	}
	if len(failures) > 0 {
		return fmt.Errorf("%w\nThe diff is partly applied; /undo tries again to take it back:\n%w", cause, errors.Join(failures...))
	}
	return fmt.Errorf("%w; all the files are as they were before the diff", cause)
}
