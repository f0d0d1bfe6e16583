package session

import (
	"encoding/json"
	"time"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
)

// A launch is what a run stores so that it can be resumed as it was started.
type launch struct {
	chains.Bundle
	Features engine.Features `json:"features,omitzero"`
	Options  Options         `json:"options"`
	// Clock is the start of the run that this one was made from, which its macros keep.
	Clock int64 `json:"clock,omitempty"`
	Zone  *zone `json:"zone,omitempty"`
	// Lineage is set for a run that reuses the work of others.
	Lineage *lineage `json:"lineage,omitempty"`
}

func readLaunch(store *journal.Journal, digest string) (stored launch, _ error) {
	data, err := store.Blob(digest)
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	return stored, err
}

// A zone is the time zone that a run started in, and keeps wherever it is resumed.
type zone struct {
	Name   string `json:"name"`
	Offset int    `json:"offset"` // in seconds east of UTC
}

func zoneOf(t time.Time) *zone {
	name, offset := t.Zone()
	return &zone{name, offset}
}

// at gives a time in the zone. A run of format 1 has none.
func (z *zone) at(micros int64) time.Time {
	if z == nil {
		return time.UnixMicro(micros)
	}
	return time.UnixMicro(micros).In(time.FixedZone(z.Name, z.Offset))
}
