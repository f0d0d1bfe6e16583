package trace

import (
	"iter"
	"reflect"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/recent"
	"github.com/catena/catena/engine/redact"
)

// values are what a step or a lane took and gave.
type values struct{ input, output any }

// replayValues yields the values of each wanted step as it ends, with their secrets in them.
func (t *Trace) replayValues(wanted func(engine.Address) bool) iter.Seq2[engine.Address, values] {
	return func(yield func(engine.Address, values) bool) {
		if t.source.Past == nil {
			return
		}
		goOn := true
		t.replay(func(event engine.Event) bool {
			var ended values
			switch e := event.(type) {
			case engine.StepEnded:
				ended = values{e.Input, e.Output}
			case engine.LaneEnded:
				ended = values{e.Input, e.Output}
			default:
				return goOn
			}
			if goOn && wanted(event.Address()) {
				goOn = yield(event.Address(), ended)
			}
			return goOn
		})
	}
}

// LoadValues makes [Trace.Open] give the input and output of the wanted steps. Since a loop
// may have made a large value at every step, only what shorten makes of each is kept.
// It gets them as plain JSON, with their secrets hidden.
func (t *Trace) LoadValues(wanted func(engine.Address) bool, shorten func(at engine.Address, value any) any) {
	hider := newHider(t.source.Redactor)
	t.values = map[engine.Address]values{}
	for at, whole := range t.replayValues(wanted) {
		t.values[at] = values{shorten(at, hider.hide(whole.input)), shorten(at, hider.hide(whole.output))}
	}
}

// A hider makes values fit to be shown. It remembers the last few, since many steps may hold the same large one.
type hider struct {
	redactor *redact.Redactor
	known    recent.Cache[identity, hidden]
}

// An identity is the same for values that share their memory.
type identity struct {
	of     reflect.Type
	at     uintptr
	length int
}

type hidden struct {
	original any // held, so that no other value gets its identity
	value    any
}

func newHider(redactor *redact.Redactor) *hider {
	const remembered = 4
	return &hider{redactor: redactor, known: recent.Cache[identity, hidden]{Limit: remembered}}
}

func (h *hider) hide(value any) any {
	v := reflect.ValueOf(value)
	if kind := v.Kind(); kind != reflect.String && kind != reflect.Slice && kind != reflect.Map {
		return redact.Value(h.redactor, engine.Plain(value))
	}
	id := identity{v.Type(), uintptr(v.UnsafePointer()), v.Len()}
	known, found := h.known.Get(id)
	if !found {
		known = hidden{value, redact.Value(h.redactor, engine.Plain(value))}
		h.known.Put(id, known, 1)
	}
	return known.value
}
