package config

import (
	"fmt"
	"path/filepath"
	"slices"
)

// CheckHookCopy says why a hook's command that may run in dir may not run in a worktree's copy of dir:
// a file that it names is not the same there. inCopy gives the path that stands for one of the checkout's.
func (h Folder) CheckHookCopy(projectDir, command, dir string, inCopy func(string) string) error {
	root, _ := h.project(projectDir)
	root, dir = realPath(root), realPath(dir)
	was, _, err := h.readRecord(root)
	if err != nil {
		return err
	}
	trusted, names := was.running(digestOf(command)), namedByLine(command)
	if trusted == nil { // it is the user's own
		return nil
	}
	originals := fileSurvey{root: root, dir: dir, trusted: trusted, exact: true}.files(names)
	for _, file := range (fileSurvey{root: inCopy(root), dir: inCopy(dir), trusted: trusted, exact: true}).files(names) {
		if !slices.ContainsFunc(originals, func(original namedFile) bool {
			return original.Digest == file.Digest && filepath.Base(original.Path) == filepath.Base(file.Path)
		}) {
			return fmt.Errorf("%s has changed in the worktree, and is trusted only as it is in %s", file.Path, root)
		}
	}
	return nil
}
