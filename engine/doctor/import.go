package doctor

import (
	"fmt"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/contenox"
	"github.com/catena/catena/engine/session"
)

// An Imported is one thing in another program's settings, and what became of it.
type Imported struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Copied bool   `json:"copied"`
	// Reason says why it was left.
	Reason string `json:"reason,omitempty"`
}

// ImportContenox copies the settings, backends and MCP servers that the home lacks from Contenox's
// database, with those of the project that holds dir. The database is not changed. An error that
// comes with no list means that nothing was copied.
func ImportContenox(home *session.Home, database, dir string) (list []Imported, _ error) {
	source, err := contenox.Read(database)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s as Contenox's database: %w", database, err)
	}
	items, err := source.Import(home.Config(), config.ProjectDir(dir), BackendTypes())
	for _, item := range items {
		list = append(list, Imported(item))
	}
	return list, err
}
