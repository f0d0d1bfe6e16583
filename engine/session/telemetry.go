package session

import "github.com/catena/catena/engine/internal/journal"

// UpdateLog returns the function that notes in telemetry.log an update sent to
// an editor. It is nil if telemetry was off when the settings were last read.
func (h *Home) UpdateLog() func(sessionID, kind string, bytes int) {
	if !h.resources.TelemetryOn() {
		return nil
	}
	return h.telemetry.Update
}

func (s *Session) watch(p *pass) func([]journal.Record) {
	if !p.setup.WantsTelemetry() {
		return nil
	}
	return s.home.telemetry.Watch(s.id, p.setup.Graph.ID)
}
