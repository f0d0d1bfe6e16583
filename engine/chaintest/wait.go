package chaintest

import (
	"github.com/catena/catena/engine"
)

// Wait takes no time, though a pause that outlasts a time limit runs into it.
// Lanes run one after another here, so pauses do not add up.
func (h *scriptedHost) Wait(_ engine.Address, pause engine.Pause) error {
	var expired error
	left := pause.Length()
	for _, l := range h.limits {
		if room := max(l.ends-h.computed, 0); room < left {
			left, expired = room, l.expired
		}
	}
	return expired
}
