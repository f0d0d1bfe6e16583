package session

import "time"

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
