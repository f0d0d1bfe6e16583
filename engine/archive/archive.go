// Package archive looks after what a home has stored: it lists, finds, forks, deletes
// and prunes sessions and runs. It runs nothing; package archive opens one, and does.
package archive

import (
	"path/filepath"

	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/internal/planfile"
)

// PlanFileKey is the choice under which a session stores the name of its plan's file.
const PlanFileKey = "plan-file"

// An Archive is a home's stored sessions and runs. It is safe for concurrent use.
type Archive struct {
	dir       string
	resources *effects.Resources
	store     func() (*journal.Journal, error)
	// openHere gives the sessions that this process has open.
	openHere func() []string
}

// New returns the archive of the home in a folder.
func New(dir string, resources *effects.Resources, store func() (*journal.Journal, error), openHere func() []string) *Archive {
	return &Archive{dir, resources, store, openHere}
}

// PlanFile gives the file that plan mode writes in a session with these choices.
func (a *Archive) PlanFile(session Info, choices map[string]string) string {
	name := choices[PlanFileKey]
	if name == "" {
		name = planfile.Name(session.Title, session.ID)
	}
	return filepath.Join(effects.Canonical(a.dir), "plans", name)
}

// WorktreesDir gives the folder of the worktrees that a session's runs have.
func (a *Archive) WorktreesDir(id string) string { return filepath.Join(a.FilesDir(id), "worktrees") }

// FilesDir gives the folder of the files that are deleted with a session.
func (a *Archive) FilesDir(id string) string {
	return filepath.Join(effects.Canonical(a.dir), "sessions", id)
}
