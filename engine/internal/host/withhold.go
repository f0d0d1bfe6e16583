package host

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/redact"
)

// A chain computes on its input and on its tasks' results, so these reach it with
// their secrets, which the journal must not get. From the first such secret on,
// any event may hold it, and is stored with marks. Three events are read back as
// data by a replay: the input, a verdict and a result. Each of these that lost a
// secret is followed by a [journal.Withheld], from which [Past.Restore] makes it whole.

// withhold gives an event as it may be stored, and what restores it.
func (l *Log) withhold(event engine.Event) (stored engine.Event, withheld redact.Withheld) {
	switch e := event.(type) {
	case engine.RunStarted:
		if text, isText := textInput(e); isText {
			if withheld = l.Secrets.Withhold(text); withheld != nil {
				e.Input, l.HoldsSecrets = &engine.Value{Data: l.Secrets.Text(text)}, true
			}
		}
		return e, withheld
	case engine.CallEnded:
		if withheld = l.Secrets.Withhold(e.Text); withheld != nil {
			e.Text, l.HoldsSecrets = hiddenText(l.Secrets, e.Result), true
		}
		return e, withheld
	case engine.Replied, engine.Answered: // these come from outside the chain, and are replayed as they are
		return e, nil
	}
	if !l.HoldsSecrets {
		return event, nil
	}
	switch e := event.(type) {
	case engine.SecretsFound:
		e.Secrets = slices.DeleteFunc(slices.Clone(e.Secrets), func(s redact.Secret) bool { return l.Secrets.Text(s.Value) != s.Value })
		return e, nil
	case engine.CallDecided:
		verdict, _ := plainjson.Marshal(e.Verdict) // the journal reports what is not JSON
		withheld = l.Secrets.Withhold(string(verdict))
	}
	if journal.IsInternal(event) {
		return event, nil
	}
	return redact.Value(l.Secrets, event), withheld
}

func textInput(started engine.RunStarted) (text string, isText bool) {
	if started.Input != nil {
		text, isText = started.Input.Data.(string)
	}
	return text, isText
}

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
