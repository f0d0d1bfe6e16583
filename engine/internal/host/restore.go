package host

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/redact"
)

// Withholds reports whether any event was stored without its secrets.
func (p *Past) Withholds() bool { return len(p.withholding) > 0 }

// Restore makes the Past put secrets back in the events that a [journal.Withheld]
// follows. An event whose secret is missing keeps its marks, and gives the error.
// A read that fails is left to [Past.Err].
func (p *Past) Restore(secrets *redact.Redactor) (first error) {
	p.secrets = secrets
	p.sections.Clear()
	p.withholding = slices.Compact(p.withholding)
	for _, key := range p.withholding {
		s := p.edited[key]
		if s == nil {
			s = p.read(key)
		}
		first = cmp.Or(first, p.restoreStart(s), p.restore(s))
	}
	return first
}

func (p *Past) restoreStart(s *section) error {
	i := slices.IndexFunc(s.withheld, func(r pastRecord) bool {
		return r.time == p.started.time && p.withheldIn(r).Of == p.started.kind
	})
	if i < 0 {
		return nil
	}
	return p.restoreEvent(&p.started, p.withheldIn(s.withheld[i]))
}

func (p *Past) restore(s *section) (first error) {
	if p.secrets == nil {
		return nil
	}
	for _, r := range s.withheld {
		withheld := p.withheldIn(r)
		held := s.records[withheld.At]
		if i := indexOfKind(held, withheld.Of); i >= 0 && held[i].time == r.time { // or else it is to be tried again, or was
			first = cmp.Or(first, p.restoreEvent(&held[i], withheld))
			s.size += r.size
		}
	}
	return first
}

func (p *Past) withheldIn(r pastRecord) journal.Withheld {
	withheld, _ := p.eventOf(r).(journal.Withheld)
	return withheld
}

func (p *Past) restoreEvent(r *pastRecord, withheld journal.Withheld) error {
	text, err := p.secrets.Restore(withheld.Text)
	if err != nil {
		return err
	}
	switch e := p.eventOf(*r).(type) {
	case engine.RunStarted:
		var parts journal.InputParts
		if err = json.Unmarshal([]byte(text), &parts); err == nil {
			e.Input, err = parts.PutInto(e.Input)
		}
		r.event = e
	case engine.CallEnded:
		e.Text = text
		r.event = e
	case journal.WorktreeLeft:
		e.Diff = text
		r.event = e
	case engine.CallDecided:
		e.Verdict = engine.Verdict{}
		err = json.Unmarshal([]byte(text), &e.Verdict)
		r.event = e
	}
	return err
}
