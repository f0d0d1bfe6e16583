package host

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/redact"
)

// Restore puts secrets back in the events that some [journal.Withheld] records
// follow. An event whose secret is missing keeps its marks, and gives the error.
func (p *Past) Restore(records []journal.Record, secrets *redact.Redactor) (first error) {
	for _, r := range records {
		withheld, _ := r.Event.(journal.Withheld)
		held := p.records[withheld.At]
		i := slices.IndexFunc(held, func(old pastRecord) bool { return old.Event.Type() == withheld.Of && old.Time.Equal(r.Time) })
		if i < 0 { // it is to be tried again, or was
			continue
		}
		text, err := secrets.Restore(withheld.Text)
		if err == nil {
			held[i].Event, err = restored(held[i].Event, text)
		}
		first = cmp.Or(first, err)
	}
	return first
}

func restored(event engine.Event, text string) (engine.Event, error) {
	switch e := event.(type) {
	case engine.RunStarted:
		e.Input = &engine.Value{Data: text}
		return e, nil
	case engine.CallEnded:
		e.Text = text
		return e, nil
	case engine.CallDecided:
		e.Verdict = engine.Verdict{}
		err := json.Unmarshal([]byte(text), &e.Verdict)
		return e, err
	}
	return event, nil
}

// Started gives the event that began the run.
func (p *Past) Started() engine.RunStarted {
	started, _, _ := recalled[engine.RunStarted](p, "")
	return started
}
