package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/host"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/internal/toolsets/files"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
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

// An undoStack holds the turns that /undo has yet to take back, oldest first.
// Only the last turn is there without having changed a file.
type undoStack []*turnChanges

func (u *undoStack) apply(r journal.Record) {
	switch e := r.Event.(type) {
	case engine.RunStarted:
		if !e.Aside {
			u.push(r.Run, titleOf(e))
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

func (u *undoStack) push(run, title string) {
	if top := u.top(); top != nil && top.first == nil {
		u.pop()
	}
	*u = append(*u, &turnChanges{run: run, title: title, trails: map[string]trail{}})
}

func (u *undoStack) pop() { *u = (*u)[:max(len(*u)-1, 0)] }

func (u *undoStack) top() *turnChanges {
	if len(*u) == 0 {
		return nil
	}
	return (*u)[len(*u)-1]
}

func undo(ctx context.Context, s *Session, _ string) (string, error) {
	if s.state.Waiting() {
		return "", fmt.Errorf("%w: the last turn is waiting for an answer; give it, or drop the turn with /clear, and then /undo", ErrBadCommand)
	}
	store, err := s.home.store()
	if err != nil {
		return "", err
	}
	var stack undoStack
	types := []string{engine.RunStarted{}.Type(), journal.FileChanging{}.Type(), journal.Undone{}.Type()}
	wanted := func(eventType string) bool { return slices.Contains(types, eventType) }
	if err := store.Read(journal.Selection{Session: s.id, Wanted: wanted}, stack.apply); err != nil {
		return "", err
	}
	turn := stack.top()
	if turn == nil {
		return "There is nothing left to undo.", nil
	}
	text, events := "The last turn's file tools changed nothing.", []engine.Event{journal.Undone{}}
	if turn.first != nil {
		// Once begun it goes through, so that the model is told of every file.
		text = fmt.Sprintf("Undoing the file changes of the turn %q:\n\n%s", turn.title, s.restoreAll(context.WithoutCancel(ctx), store, turn))
		told := "[The user ran /undo. " + text + "\nRead these files again before you change them, and do not redo the changes unless asked.]"
		events = append(events, engine.MessageAdded{Message: &llm.Message{Role: llm.User, Content: told}})
	}
	if stack.pop(); stack.top() != nil {
		text += fmt.Sprintf("\n\nAnother `/undo` takes back the earlier turn %q.", stack.top().title)
	}
	return text, s.note(events...)
}

// restoreAll restores a turn's files, and lists what became of each.
func (s *Session) restoreAll(ctx context.Context, store *journal.Journal, turn *turnChanges) string {
	env := tools.Env{Root: s.current().Dir}
	if s.opts.Workspace != nil {
		env.Workspace = s.opts.Workspace(s.id)
	}
	lines := make([]string, len(turn.first))
	// Backwards, so that a new folder is empty when the file that it was made for goes.
	for i, change := range slices.Backward(turn.first) {
		name := change.Path
		if relative, err := filepath.Rel(env.Root, name); err == nil && toolkit.Within(env.Root, name) {
			name = filepath.ToSlash(relative)
		}
		outcome, err := s.home.restore(ctx, store, env, change, turn.trails[change.Path])
		if err != nil {
			outcome = "left as it is, because " + err.Error()
		}
		lines[i] = fmt.Sprintf("- %#q: %s", name, outcome)
	}
	return strings.Join(lines, "\n")
}

func (h *Home) restore(ctx context.Context, store *journal.Journal, env tools.Env, change journal.FileChanging, writes trail) (outcome string, _ error) {
	if writes.broken {
		return "", errors.New("you or a command changed it during the turn")
	}
	if change.TooLarge {
		return "", fmt.Errorf("it was too large to keep (over %d MiB)", host.MaxUndoBytes>>20)
	}
	if change.HeldKey {
		return "", errors.New("it held an API key, so no copy of it was kept")
	}
	var was tools.FileState
	data, err := store.Blob(change.Before)
	if err == nil {
		err = json.Unmarshal(data, &was)
	}
	if err == nil {
		was.Data, err = h.unseal(was.Data)
	}
	if err != nil {
		return "", err
	}
	switch acted, err := files.Restore(ctx, env, change.Path, was, writes.left); {
	case !acted:
		return "already as it was", err
	case was.Missing != "":
		return "removed", err
	default:
		return "restored", err
	}
}
