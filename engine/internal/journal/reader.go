package journal

import (
	"fmt"
	"strings"

	"github.com/catena/catena/engine/internal/recent"
)

// A Position numbers a record by where it is stored: some bytes of an entry.
type Position struct {
	entry    int64
	from, to uint32
}

// Before reports whether p was written before other.
func (p Position) Before(other Position) bool {
	return p.entry < other.entry || p.entry == other.entry && p.from < other.from
}

// Positions stand for some records of a run, in a few bytes however large those are.
type Positions []Position

// Add takes a record that was written after all the others.
func (p *Positions) Add(next Position) {
	if n := len(*p); n > 0 && (*p)[n-1].entry == next.entry && (*p)[n-1].to == next.from {
		(*p)[n-1].to = next.to
		return
	}
	*p = append(*p, next)
}

// A Stored is a record as it is read back.
type Stored struct {
	Record
	Position Position
	Size     int // of its JSON, in bytes
}

// A Reader reads one run: first all of it, and then again whichever records are
// needed. It is not safe for concurrent use.
type Reader struct {
	parser
	run     Selection
	last    int64 // the latest entry that was scanned
	entries recent.Cache[int64, entry]
}

// Reader returns a reader of a run.
func (j *Journal) Reader(session, run string) *Reader {
	return &Reader{parser: j.parser(), run: Selection{Session: session, Run: run}, entries: recent.Cache[int64, entry]{Limit: pageBytes}}
}

// Scan visits the run's records in the order in which they were written.
func (r *Reader) Scan(visit func(Stored)) error {
	return r.journal.failed("read", r.journal.eachEntry(r.run, func(e entry) error {
		r.last = e.ID
		return r.parseEntry(e, nil, visit)
	}))
}

// Read visits again some of the records that Scan has visited.
func (r *Reader) Read(positions Positions, visit func(Stored)) error {
	for _, at := range positions {
		e, err := r.entry(at)
		if err == nil {
			err = r.parseLines(e, at, nil, visit)
		}
		if err != nil {
			return r.journal.failed("read", err)
		}
	}
	return nil
}

// entry reads ahead, since a run is mostly read again in about the order in which it was written.
func (r *Reader) entry(at Position) (entry, error) {
	const ahead, overhead = 64, 128
	if e, found := r.entries.Get(at.entry); found {
		return e, nil
	}
	page, _, err := pageOf(r.journal.entries(r.run).Where("id BETWEEN ? AND ?", at.entry, r.last), ahead)
	if err != nil {
		return entry{}, err
	}
	if len(page) == 0 || page[0].ID != at.entry || len(page[0].Records) < int(at.to) {
		return entry{}, fmt.Errorf("run %s was deleted while it was being read", r.run.Run)
	}
	for _, e := range page {
		r.entries.Put(e.ID, e, len(e.Records)+overhead)
	}
	return page[0], nil
}

// A parser turns entries into records.
type parser struct {
	journal *Journal
	parts   recent.Cache[string, []byte] // of batches, by digest
}

func (j *Journal) parser() parser {
	return parser{journal: j, parts: recent.Cache[string, []byte]{Limit: 8 * partBytes}}
}

func (p *parser) parseEntry(e entry, wanted func(string) bool, visit func(Stored)) error {
	// Zeros from a lost sector could hide records inside a line that is passed over.
	if strings.IndexByte(e.Records, 0) >= 0 {
		return fmt.Errorf("malformed entry %d", e.ID)
	}
	return p.parseLines(e, Position{e.ID, 0, uint32(len(e.Records))}, wanted, visit)
}

func (p *parser) parseLines(e entry, lines Position, wanted func(string) bool, visit func(Stored)) error {
	at := Position{entry: e.ID, to: lines.from}
	for line := range strings.Lines(e.Records[lines.from:lines.to]) {
		at.from, at.to = at.to, at.to+uint32(len(line))
		if wanted != nil && !wanted(typeOf(line)) {
			continue
		}
		record, err := p.parseRecord(line)
		if err != nil {
			return fmt.Errorf("malformed record %.40q: %w", line, err)
		}
		record.Run, record.Position = e.RunID, at
		visit(record)
	}
	return nil
}
