package files

import (
	"github.com/catena/catena/engine/tools"
)

// Watch makes undoable what another program is about to do to a file. It keeps the file as
// it is now, and gives the function to call once the program is done.
func Watch(changing func(tools.FileChange) error, path string) (done func() error, _ error) {
	old, err := readDisk(path)
	if changing == nil || err != nil {
		return func() error { return nil }, nil //nolint:nilerr // a folder, or a file that no tool could put back
	}
	r := &request{env: &tools.Env{}, path: path}
	return func() error {
		if now, err := readDisk(path); err == nil && now.exists {
			return changing(tools.FileChange{Path: path, After: exactDigest(now.raw)})
		}
		return nil
	}, changing(tools.FileChange{Path: path, Before: r.stateOf(old), From: r.basis(old), After: r.basis(old)})
}

// Abridge gives another program's change as a person is shown one of the file tools'.
func Abridge(change *tools.Change) *tools.Change {
	if change == nil || change.Old == nil {
		return change
	}
	return draft{old: content{raw: *change.Old, exists: true}, raw: change.New}.change()
}
