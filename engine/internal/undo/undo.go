// Package undo takes back a conversation's turns, and what their file tools changed, from
// the copies in the journal. It never overwrites what someone else has written since.
package undo

import (
	"context"
	"fmt"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/llm"
	"github.com/catena/catena/engine/tools"
)

// An Undoer restores a project's files. Its methods return what to tell the person, and the events that the caller must record.
type Undoer struct {
	*Ledger
	Journal *journal.Journal
	Env     tools.Env
	// Unseal puts back the keys that a file's copy was stored without.
	Unseal func([]byte) ([]byte, error)
	// Withholds says why a diff may not show a file's lines, or gives nil.
	Withholds func(path string) error
}

// LastTurn takes back the file changes of the latest turn that is not yet undone.
func (u Undoer) LastTurn(ctx context.Context) (text string, events []engine.Event) {
	turn := u.stack.top()
	if turn == nil {
		return "There is nothing left to undo.", nil
	}
	text, events = "The last turn's file tools changed nothing.", []engine.Event{journal.Undone{}}
	if turn.first != nil {
		restored := u.restoreAll(ctx, []*turnChanges{turn})
		text = fmt.Sprintf("Undoing the file changes of the turn %q:\n\n%s", turn.title, restored.list(u.Env.Root))
		told := "[The user ran /undo. " + text + "\nRead these files again before you change them, and do not redo the changes unless asked.]"
		events = append(restored.events(), journal.Undone{}, engine.MessageAdded{Message: &llm.Message{Role: llm.User, Content: told}})
	}
	if len(u.stack) > 1 {
		text += fmt.Sprintf("\n\nAnother `/undo` takes back the earlier turn %q.", u.stack[len(u.stack)-2].title)
	}
	return text, events
}
