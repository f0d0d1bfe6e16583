package conversation

import (
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
)

// Derive gives the state that some records lead to. read passes each of them to apply, in order.
//
// A rewind takes back all from the start of a turn to the [engine.Rewound] that names it, compactions
// included. A state keeps no earlier versions of itself, so that memory follows the present history.
// If there was a rewind, the records are instead read once more, and those stretches are passed over.
func Derive(read func(apply func(journal.Record)) error) (*State, error) {
	first := &State{}
	if err := read(first.Apply); err != nil || !first.IsOutdated() {
		return first, err
	}
	second := &State{rewinds: rewinds{known: first.rewinds.met}}
	return second, read(second.Apply)
}

// IsOutdated reports whether the state still holds turns that were taken back. [Derive] gives one that does not.
func (s *State) IsOutdated() bool {
	return locked(s, func() bool { return len(s.rewinds.met) > len(s.rewinds.known) })
}

// rewinds names each rewind by the run of the oldest turn that it takes back.
type rewinds struct {
	known   map[string]bool // before the first record was applied
	met     map[string]bool
	current string // the one whose stretch is being passed over
}

// takesBack reports whether a record lies in the stretch of a known rewind. Stretches may nest, but never cross.
func (w *rewinds) takesBack(r journal.Record) bool {
	switch e := r.Event.(type) {
	case engine.RunStarted:
		if w.current == "" && w.known[r.Run] {
			w.current = r.Run
		}
	case engine.Rewound:
		if w.met == nil {
			w.met = map[string]bool{}
		}
		if w.met[e.Before] = true; w.current == e.Before {
			w.current = ""
		}
	}
	return w.current != ""
}
