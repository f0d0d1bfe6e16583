package journal

import (
	"fmt"
	"strings"
)

// explain adds the fix to the storage errors that a person can do something
// about. It goes by SQLite's wording, which both drivers pass on.
func explain(err error) error {
	text := err.Error()
	says := func(phrases ...string) bool {
		for _, phrase := range phrases {
			if strings.Contains(text, phrase) {
				return true
			}
		}
		return false
	}
	switch {
	case says("disk is full", "no space left", "disk I/O error", "file too large"):
		return fmt.Errorf("%w: free some disk space, then try again", err)
	case says("readonly database", "read-only file system", "permission denied", "unable to open database"):
		return fmt.Errorf("%w: make the folder writable, or set CATENA_HOME to one that is", err)
	case says("not a database", "malformed"):
		return fmt.Errorf("%w: restore the file from a backup, or move it aside to start afresh", err)
	}
	return err
}

func (j *Journal) failed(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", action, j.path, explain(err))
}
