package effects

import (
	"maps"
	"slices"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/redact"
)

// A deltaStream is the text, the thinking or the output that is arriving at one address.
type deltaStream struct {
	*redact.Stream
	kind  string
	event func(text string) engine.Event
}

// Show hides the secrets in an event on its way to the frontend. A secret may span
// deltas, so the end of one can be held back, and come before a later event.
func (v *Vault) Show(event engine.Event, show func(engine.Event)) {
	switch e := event.(type) {
	case engine.TextDelta:
		v.showDelta(e, e.Text, show, func(text string) engine.Event { return engine.TextDelta{Place: e.Place, Text: text} })
		return
	case engine.ThoughtDelta:
		v.showDelta(e, e.Text, show, func(text string) engine.Event { return engine.ThoughtDelta{Place: e.Place, Text: text} })
		return
	case engine.OutputDelta:
		v.showDelta(e, e.Text, show, func(text string) engine.Event { return engine.OutputDelta{Place: e.Place, Text: text} })
		return
	case engine.Replied, engine.Retrying, engine.CallEnded:
		v.endStream(e.Address(), show)
	case engine.RunEnded:
		for _, at := range slices.Sorted(maps.Keys(v.streams)) {
			v.endStream(at, show)
		}
	}
	show(engine.Redacted(v.Leaving, event))
}

func (v *Vault) showDelta(delta engine.Event, piece string, show func(engine.Event), withText func(string) engine.Event) {
	at := delta.Address()
	if v.streams[at] == nil || v.streams[at].kind != delta.Type() {
		v.endStream(at, show)
		v.streams[at] = &deltaStream{v.Leaving.Stream(), delta.Type(), withText}
	}
	if text := v.streams[at].Next(piece); text != "" {
		show(withText(text))
	}
}

func (v *Vault) endStream(at engine.Address, show func(engine.Event)) {
	stream := v.streams[at]
	if stream == nil {
		return
	}
	delete(v.streams, at)
	if text := stream.End(); text != "" {
		show(stream.event(text))
	}
}
