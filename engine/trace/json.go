package trace

import (
	"bytes"
	"cmp"
	"io"
	"iter"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/llm"
)

// WriteJSON writes the trace, with every step opened and all values, as one line of JSON.
// It holds only a few steps at a time. No write ends inside a string or an empty list.
func (t *Trace) WriteJSON(out io.Writer) error {
	w := jsonWriter{trace: t, out: out, hider: newHider(t.source.Redactor), cursors: map[int]*cursor{}, abridger: NewAbridger()}
	defer func() {
		for _, c := range w.cursors {
			c.stop()
		}
	}()
	w.open(t.RunInfo)
	w.field("policy", t.Policy, t.Policy != "")
	w.field("input", engine.Plain(t.Input), true)
	w.field("vars", t.Vars, len(t.Vars) > 0)
	w.field("output", engine.Plain(t.Output), t.Output != nil)
	w.field("error", t.Error, t.Error != "")
	w.field("usage", t.Usage, true)
	w.field("passes", t.Passes, true)
	w.field("steps", t.Steps, true)
	w.text("}\n")
	return cmp.Or(w.err, t.Err())
}

type jsonWriter struct {
	trace    *Trace
	out      io.Writer
	hider    *hider
	cursors  map[int]*cursor // by depth
	abridger *Abridger
	err      error
}

// A cursor is a replay that is paused at one depth of the run's addresses.
//
// A step's output is written before the steps inside it, but a replay gives it after them. One
// replay would have to hold all their values meanwhile. At one depth the two orders agree, but
// for lanes that started out of turn, so with a replay for each depth next to nothing is held.
type cursor struct {
	next  func() (engine.Address, values, bool)
	stop  func()
	early map[engine.Address]values
}

func depthOf(at engine.Address) (depth int) {
	for range at.Outward() {
		depth++
	}
	return depth
}

// valuesOf gives none for a step that the replay does not reach.
func (w *jsonWriter) valuesOf(step engine.Address) values {
	if step.IsInline() { // to look for it would hold the values of every step
		return values{}
	}
	depth := depthOf(step)
	c := w.cursors[depth]
	if c == nil {
		c = &cursor{early: map[engine.Address]values{}}
		c.next, c.stop = iter.Pull2(w.trace.replayValues(func(at engine.Address) bool { return depthOf(at) == depth }))
		w.cursors[depth] = c
	}
	if early, found := c.early[step]; found {
		delete(c.early, step)
		return early
	}
	for {
		at, ended, more := c.next()
		if !more || at == step {
			return ended
		}
		c.early[at] = ended
	}
}

func (w *jsonWriter) step(closed *Step) {
	s, ended := w.trace.Open(closed), w.valuesOf(closed.At)
	w.open(Step{At: s.At, Task: s.Task, Handler: s.Handler, Label: s.Label, Span: s.Span, Outcome: s.Outcome, Error: s.Error, Next: s.Next})
	w.field("input", w.hider.hide(ended.input), ended.input != nil)
	w.field("output", w.hider.hide(ended.output), ended.output != nil)
	w.field("usage", s.Usage, s.Usage != llm.Usage{})
	w.field("effects", s.Effects, len(s.Effects) > 0)
	if w.trace.WithRequests {
		w.requests(s)
	}
	w.field("steps", s.Steps, len(s.Steps) > 0)
	w.text("}")
}

func (w *jsonWriter) requests(s *Step) {
	var requests []any
	for request := range w.trace.Requests(s) {
		requests = append(requests, w.abridger.Abridge(request))
	}
	w.field("requests", requests, len(requests) > 0)
	unrecorded := s.Unrecorded()
	w.field("unrecorded_requests", unrecorded, len(unrecorded) > 0)
}

// open writes an object but for its closing brace, so that more fields can follow.
func (w *jsonWriter) open(object any) { w.write(bytes.TrimSuffix(w.encode(object), []byte("}"))) }

func (w *jsonWriter) field(name string, value any, present bool) {
	if !present {
		return
	}
	w.text(`,"` + name + `":`)
	switch list := value.(type) {
	case []*Step:
		writeList(w, list, w.step)
	case []any:
		writeList(w, list, w.value)
	default:
		w.value(value)
	}
}

func writeList[T any](w *jsonWriter, list []T, writeItem func(T)) {
	if len(list) == 0 {
		w.value(list)
		return
	}
	before := "["
	for _, item := range list {
		if w.err != nil {
			return
		}
		w.text(before)
		writeItem(item)
		before = ","
	}
	w.text("]")
}

func (w *jsonWriter) value(value any) { w.write(w.encode(value)) }

func (w *jsonWriter) text(text string) { w.write([]byte(text)) }

func (w *jsonWriter) encode(value any) []byte {
	data, err := plainjson.Marshal(value)
	w.err = cmp.Or(w.err, err)
	return data
}

func (w *jsonWriter) write(data []byte) {
	if w.err == nil {
		_, w.err = w.out.Write(data)
	}
}
