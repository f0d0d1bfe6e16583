package chaintest

import (
	"maps"
	"slices"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/llm"
)

// A need is a point at which a run takes an entry.
type need struct {
	at engine.Address
	// kinds are those that can answer. The first is the usual one.
	kinds []kind
	// optional marks a need that can do without.
	optional bool
	request  *llm.Request // what is sent or asked
	command  string       // of a shell call
	lane     int          // of a fork
}

// A supplier gives the scripted Host its entries: from a test's script, or from a real run.
type supplier interface {
	// next gives the entry for a need at the host's place, or nil. An optional need gets none of another kind.
	next(h *scriptedHost, n need) *entry
	// surround is told of each step that reads its surroundings, before it does.
	surround(at engine.Address, needs chains.Needs)
}

type script struct {
	keys keyIndex
	left map[string][]*entry
}

func newScript(entries map[string][]*entry) *script {
	return &script{indexKeys(slices.Sorted(maps.Keys(entries))), maps.Clone(entries)}
}

func (s *script) next(h *scriptedHost, n need) *entry {
	key, found := s.keys.closest(h.place())
	left := s.left[key]
	if !found || len(left) == 0 || n.optional && !slices.Contains(n.kinds, left[0].kind()) {
		return nil
	}
	s.left[key] = left[1:]
	return left[0]
}

func (*script) surround(engine.Address, chains.Needs) {}
