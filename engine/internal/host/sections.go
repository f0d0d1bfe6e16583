package host

import (
	"cmp"
	"slices"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/journal"
)

const (
	// heldBytes is about half of what the sections that were used of late may take.
	heldBytes = 4 << 20
	// longestHeld is the size of the largest event that a section holds.
	longestHeld = 4 << 10
	// recordOverhead is about what a record takes beside its texts.
	recordOverhead = 256
)

// A section is the records of the addresses that share an [engine.Address.Neighbourhood].
type section struct {
	records  map[engine.Address][]pastRecord // the latest of each type
	withheld []pastRecord
	size     int
}

// A pastRecord says enough of a record to answer most questions about it.
type pastRecord struct {
	kind        string
	outcome     engine.Outcome
	interrupted bool
	format1     bool
	request     uint32
	time        int64
	position    journal.Position
	size        int
	event       engine.Event // nil if it is to be read when it is needed
}

func (p *Past) recordOf(r journal.Stored) pastRecord {
	replied, _ := r.Event.(engine.Replied)
	return pastRecord{
		kind: r.Event.Type(), outcome: outcomeIn(r.Event), interrupted: replied.Interrupted, format1: p.isFormat1(r.Position),
		request: r.Request, time: r.Time.UnixMicro(), position: r.Position, size: r.Size, event: r.Event,
	}
}

// add notes where a record is.
func (p *Past) add(r journal.Stored) {
	key := r.Event.Address().Neighbourhood()
	positions := p.index[key]
	positions.Add(r.Position)
	p.index[key] = positions
	if _, withheld := r.Event.(journal.Withheld); withheld {
		p.withholding = append(p.withholding, key)
	}
	if s := p.edited[key]; s != nil {
		p.put(s, r)
	}
}

func (p *Past) put(s *section, stored journal.Stored) {
	r, at := p.recordOf(stored), stored.Event.Address()
	s.size += recordOverhead
	if stored.Size > longestHeld {
		r.event = nil
	} else {
		s.size += stored.Size
	}
	if _, withheld := stored.Event.(journal.Withheld); withheld {
		s.withheld = append(s.withheld, r)
	} else if i := indexOfKind(s.records[at], r.kind); i >= 0 {
		s.records[at][i] = r
	} else {
		s.records[at] = append(s.records[at], r)
	}
}

func indexOfKind(records []pastRecord, kind string) int {
	return slices.IndexFunc(records, func(r pastRecord) bool { return r.kind == kind })
}

// find gives the latest record of a type at an address.
func (p *Past) find(at engine.Address, kind string) (_ pastRecord, found bool) {
	key := at.Neighbourhood()
	if p == nil || p.index[key] == nil {
		return pastRecord{}, false
	}
	records := p.section(key).records[at]
	if i := indexOfKind(records, kind); i >= 0 {
		return records[i], true
	}
	return pastRecord{}, false
}

func (p *Past) section(key string) *section {
	if s := p.edited[key]; s != nil {
		return s
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	s, found := p.sections.Get(key)
	if !found {
		s = p.read(key)
		_ = p.restore(s) // Restore has given this error
		p.sections.Put(key, s, s.size)
	}
	return s
}

func (p *Past) read(key string) *section {
	s := &section{records: map[engine.Address][]pastRecord{}}
	err := p.reader.Read(p.index[key], func(r journal.Stored) { p.put(s, r) })
	p.err = cmp.Or(p.err, err)
	return s
}

// edit gives the section of an address, which is held from then on.
func (p *Past) edit(at engine.Address) *section {
	key := at.Neighbourhood()
	p.edited[key] = p.section(key)
	p.sections.Clear() // more records may be applied to them
	return p.edited[key]
}

// eventOf gives nil if the event cannot be read.
func (p *Past) eventOf(r pastRecord) engine.Event {
	if r.event == nil {
		err := p.reader.Read(journal.Positions{r.position}, func(stored journal.Stored) { r.event = stored.Event })
		p.err = cmp.Or(p.err, err)
	}
	return r.event
}
