package effects

import (
	"path/filepath"
	"sync/atomic"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/internal/providers"
)

// Resources are what all the runs of one home share: its files, compiled once,
// the connections to its models, its keys and its saved rules. They are safe for concurrent use.
type Resources struct {
	home   config.Folder
	store  func() (*journal.Journal, error)
	models *providers.Pool
	files  compiledFiles

	telemetryOn atomic.Bool
}

// NewResources opens nothing. store gives the database that holds the saved
// rules. It may be nil for work that judges no call, such as [Resources.Inspect].
func NewResources(home config.Folder, store func() (*journal.Journal, error)) *Resources {
	return &Resources{home: home, store: store, models: providers.NewPool()}
}

// Close drops the connections to the models.
func (r *Resources) Close() { r.models.Close() }

// TelemetryOn reports whether telemetry was on when a [Setup] last read the settings.
func (r *Resources) TelemetryOn() bool { return r.telemetryOn.Load() }

// Canonical gives a folder the one name that it is stored and compared by.
func Canonical(dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return dir
}
