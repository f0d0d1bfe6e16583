package cli

import (
	"strconv"
	"time"

	"github.com/catena/catena/engine/trace"
	"github.com/catena/catena/frontends/chat"
)

// RunColumns head a listing of [RunRow].
func RunColumns() []string {
	return []string{"ID", "STARTED", "TOOK", "STATUS", "TOKENS", "USD", "CHAIN"}
}

// RunRow gives a run's line in a listing.
func RunRow(run trace.RunInfo) []string {
	var took string
	if !run.Ended.IsZero() {
		took = chat.Brief(run.Ended.Sub(run.Started))
	}
	return []string{run.ID, LocalTime(run.Started), took, string(run.Status), strconv.Itoa(run.Tokens), run.USD.String(), run.Chain}
}

// LocalTime gives a time for a listing, and nothing for the zero time.
func LocalTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}
