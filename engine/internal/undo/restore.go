package undo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/internal/toolsets/files"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/tools"
)

// A fate is what became of one file.
type fate struct {
	path string
	// backTo is the oldest turn whose change to it was put back, or nil.
	backTo  *turnChanges
	removed bool
	// err says why it is not as it was before the oldest turn.
	err error
}

func (f *fate) String() string {
	switch {
	case f.err != nil && f.backTo != nil:
		return fmt.Sprintf("restored only to before the turn %q. An earlier turn's change stays, because %v", f.backTo.title, f.err)
	case f.err != nil:
		return "left as it is, because " + f.err.Error()
	case f.backTo == nil:
		return "already as it was"
	case f.removed:
		return "removed"
	}
	return "restored"
}

// fates are in the order in which the files were first changed.
type fates []*fate

func (all fates) list(root string) string {
	lines := make([]string, len(all))
	for i, f := range all {
		lines[i] = fmt.Sprintf("- %#q: %s", shownPath(root, f.path), f)
	}
	return strings.Join(lines, "\n")
}

// events record which files were left, since those still count among the session's changes.
func (all fates) events() []engine.Event {
	var left journal.FilesLeft
	for _, f := range all {
		if f.err != nil {
			left.Paths = append(left.Paths, f.path)
		}
	}
	if left.Paths == nil {
		return nil
	}
	return []engine.Event{left}
}

func shownPath(root, path string) string {
	if relative, err := filepath.Rel(root, path); err == nil && toolkit.Within(root, path) {
		return filepath.ToSlash(relative)
	}
	return path
}

// restoreAll takes back the changes of some turns. Once begun it goes through, so that every file is accounted for.
func (u Undoer) restoreAll(ctx context.Context, turns []*turnChanges) (all fates) {
	ctx = context.WithoutCancel(ctx)
	byPath := map[string]*fate{}
	for _, turn := range turns {
		for _, change := range turn.first {
			if byPath[change.Path] == nil {
				byPath[change.Path] = &fate{path: change.Path}
				all = append(all, byPath[change.Path])
			}
		}
	}
	for _, turn := range slices.Backward(turns) {
		// Backwards, so that a new folder is empty when the file that it was made for goes.
		for _, change := range slices.Backward(turn.first) {
			u.restore(ctx, turn, change, byPath[change.Path])
		}
	}
	return all
}

func (u Undoer) restore(ctx context.Context, turn *turnChanges, change journal.FileChanging, f *fate) {
	writes := turn.trails[change.Path]
	if writes.broken {
		f.err = errors.New("you or a command changed it during the turn")
		return
	}
	was, err := u.before(change)
	acted := false
	if err == nil {
		acted, err = files.Restore(ctx, u.Env, change.Path, was, writes.left)
	}
	if f.err = err; acted && err == nil {
		f.backTo, f.removed = turn, was.Missing != ""
	}
}

// before gives a file as it was when a turn first wrote to it.
func (u Undoer) before(change journal.FileChanging) (was tools.FileState, _ error) {
	if change.TooLarge {
		return was, fmt.Errorf("it was too large to keep (over %d MiB)", effects.MaxUndoBytes>>20)
	}
	if change.HeldKey {
		return was, errors.New("it held an API key, so no copy of it was kept")
	}
	data, err := u.Journal.Blob(change.Before)
	if err == nil {
		err = json.Unmarshal(data, &was)
	}
	if err == nil {
		was.Data, err = u.Unseal(was.Data)
	}
	return was, err
}
