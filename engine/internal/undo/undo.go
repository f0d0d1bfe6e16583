// Package undo takes back what a turn's file tools changed, from the copies in
// the journal. It never overwrites what someone else has written since.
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
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
)

// An Undoer restores a project's files.
type Undoer struct {
	Journal *journal.Journal
	Env     tools.Env
	// Unseal puts back the keys that a file's copy was stored without.
	Unseal func([]byte) ([]byte, error)
}

// LastTurn takes back the latest turn of a session that is not yet undone. It
// returns what to tell the person, and the events that the caller must record.
func (u Undoer) LastTurn(ctx context.Context, session string) (text string, events []engine.Event, _ error) {
	var turns stack
	types := []string{engine.RunStarted{}.Type(), journal.FileChanging{}.Type(), journal.Undone{}.Type()}
	wanted := func(eventType string) bool { return slices.Contains(types, eventType) }
	if err := u.Journal.Read(journal.Selection{Session: session, Wanted: wanted}, turns.apply); err != nil {
		return "", nil, err
	}
	turn := turns.top()
	if turn == nil {
		return "There is nothing left to undo.", nil, nil
	}
	text, events = "The last turn's file tools changed nothing.", []engine.Event{journal.Undone{}}
	if turn.first != nil {
		// Once begun it goes through, so that the model is told of every file.
		text = fmt.Sprintf("Undoing the file changes of the turn %q:\n\n%s", turn.title, u.restoreAll(context.WithoutCancel(ctx), turn))
		told := "[The user ran /undo. " + text + "\nRead these files again before you change them, and do not redo the changes unless asked.]"
		events = append(events, engine.MessageAdded{Message: &llm.Message{Role: llm.User, Content: told}})
	}
	turns.pop()
	if turns.top() != nil {
		text += fmt.Sprintf("\n\nAnother `/undo` takes back the earlier turn %q.", turns.top().title)
	}
	return text, events, nil
}

// restoreAll restores a turn's files, and lists what became of each.
func (u Undoer) restoreAll(ctx context.Context, turn *turnChanges) string {
	lines := make([]string, len(turn.first))
	// Backwards, so that a new folder is empty when the file that it was made for goes.
	for i, change := range slices.Backward(turn.first) {
		name := change.Path
		if relative, err := filepath.Rel(u.Env.Root, name); err == nil && toolkit.Within(u.Env.Root, name) {
			name = filepath.ToSlash(relative)
		}
		outcome, err := u.restore(ctx, change, turn.trails[change.Path])
		if err != nil {
			outcome = "left as it is, because " + err.Error()
		}
		lines[i] = fmt.Sprintf("- %#q: %s", name, outcome)
	}
	return strings.Join(lines, "\n")
}

func (u Undoer) restore(ctx context.Context, change journal.FileChanging, writes trail) (outcome string, _ error) {
	if writes.broken {
		return "", errors.New("you or a command changed it during the turn")
	}
	if change.TooLarge {
		return "", fmt.Errorf("it was too large to keep (over %d MiB)", effects.MaxUndoBytes>>20)
	}
	if change.HeldKey {
		return "", errors.New("it held an API key, so no copy of it was kept")
	}
	var was tools.FileState
	data, err := u.Journal.Blob(change.Before)
	if err == nil {
		err = json.Unmarshal(data, &was)
	}
	if err == nil {
		was.Data, err = u.Unseal(was.Data)
	}
	if err != nil {
		return "", err
	}
	switch acted, err := files.Restore(ctx, u.Env, change.Path, was, writes.left); {
	case !acted:
		return "already as it was", err
	case was.Missing != "":
		return "removed", err
	default:
		return "restored", err
	}
}
