package host

import (
	"strings"
	"sync"

	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/tools"
)

// MaxUndoBytes is the size of the largest file whose old content is kept.
const MaxUndoBytes = 8 << 20

// KeepChanges returns the [tools.Env.Changing] of one pass. It commits each change before it returns.
// hideKeys may be nil.
func (l *Log) KeepChanges(hideKeys *strings.Replacer) func(tools.FileChange) error {
	var kept sync.Map // by path
	return func(change tools.FileChange) (err error) {
		event := journal.FileChanging{Path: change.Path, From: change.From, After: change.After}
		switch _, again := kept.LoadOrStore(change.Path, true); {
		case again || change.Before == nil:
		case len(change.Before.Data) > MaxUndoBytes:
			event.TooLarge = true
		case hideKeys != nil && hideKeys.Replace(string(change.Before.Data)) != string(change.Before.Data):
			event.HeldKey = true
		default:
			if event.Before, err = l.blob(change.Before); err != nil {
				return err
			}
		}
		if err := l.Add(event); err != nil {
			return err
		}
		return l.Flush()
	}
}
