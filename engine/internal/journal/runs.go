package journal

import "github.com/catena/catena/engine"

// A Run is one run of a chain.
type Run struct {
	ID        string `gorm:"primaryKey"`
	SessionID string
	Chain     string
	// Plan is the digest of the blob that holds the chain's text and the run's flags.
	Plan string
	// Outcome is empty while the run goes on, and if its process died.
	Outcome engine.Outcome
	Started int64
	Ended   int64
}

// Run finds a run by its id.
func (j *Journal) Run(id string) (r Run, err error) {
	return r, j.take(&r, "run", id)
}
