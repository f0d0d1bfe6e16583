package chaintest

import (
	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
)

// InFolder makes no worktree. An isolated body's diff is its next entry once it has ended, and else empty.
func (h *scriptedHost) InFolder(at engine.Address, folder engine.Folder, body func(engine.Host) error) (changes engine.Changes, _ error) {
	if folder.Dir != "" {
		dir, err := h.effects.FindFolder(folder.Dir)
		if err != nil {
			return changes, err
		}
		outside := h.effects
		h.effects = outside.In(dir)
		defer func() { h.effects = outside }()
	}
	if err := body(h); err != nil || !folder.Isolated {
		return changes, err
	}
	e, err := h.take(need{at: at, kinds: []kind{diffKind}, optional: true}, "", "")
	if e == nil {
		return changes, err
	}
	changes.Diff = *e.Diff
	changes.Files, _ = chains.FilesOfDiff(changes.Diff) // it was checked with the file
	return changes, nil
}

func (e *entry) validateDiff(fault faultFunc) {
	if e.Diff == nil || *e.Diff == "" {
		return
	}
	const hint = `write it as git does: "--- a/NAME\n+++ b/NAME\n@@ -1 +1 @@\n-old\n+new\n"`
	if files, err := chains.FilesOfDiff(*e.Diff); err != nil {
		fault(e.pointer+"/diff", hint, "this is not a diff: "+err.Error())
	} else if files == nil {
		fault(e.pointer+"/diff", hint, "this diff names no file")
	}
}
