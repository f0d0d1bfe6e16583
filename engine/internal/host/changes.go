package host

import (
	"sync"

	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/tools"
)

// KeepChanges returns the [tools.Env.Changing] of one pass. It syncs each change before it returns.
// seal takes the keys out of its copies.
func (l *Log) KeepChanges(seal func([]byte) []byte) func(tools.FileChange) error {
	var kept sync.Map // by path
	return func(change tools.FileChange) (err error) {
		event := journal.FileChanging{Path: change.Path, From: change.From, After: change.After}
		switch _, again := kept.LoadOrStore(change.Path, true); {
		case again || change.Before == nil:
		case len(change.Before.Data) > effects.MaxUndoBytes:
			event.TooLarge = true
		default:
			before := *change.Before
			before.Data = seal(before.Data)
			if event.Before, err = l.blob(before); err != nil {
				return err
			}
		}
		if err := l.Add(event); err != nil {
			return err
		}
		return l.Sync()
	}
}
