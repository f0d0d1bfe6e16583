package journal

import (
	"context"

	"github.com/catena/catena/engine/internal/panics"
)

// A handful is the records that are passed on at once. It ends at either limit.
const (
	handfulSize   = 128
	handfulBytes  = 64 << 10
	handfulsAhead = 4
)

// An Ahead decodes records in the background, which takes about as long as showing them.
type Ahead struct {
	handfuls chan []Record
	err      error // set before handfuls is closed
	stop     context.CancelFunc
}

// ReadAhead starts to read what [Journal.Read] would visit. The result must be closed.
func (j *Journal) ReadAhead(s Selection) *Ahead {
	ctx, stop := context.WithCancel(context.Background())
	a := &Ahead{handfuls: make(chan []Record, handfulsAhead), stop: stop}
	go func() {
		defer close(a.handfuls)
		a.err = panics.Catch(func() error { return a.read(ctx, j, s) })
	}()
	return a
}

func (a *Ahead) read(ctx context.Context, j *Journal, s Selection) error {
	var handful []Record
	size := 0
	pass := func() {
		a.handfuls <- handful
		handful, size = nil, 0
	}
	defer pass() // also what comes before a damaged record
	p := j.parser()
	return j.failed("read", j.eachEntry(s, func(e entry) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return p.parseEntry(e, s.Wanted, func(r Stored) {
			handful, size = append(handful, r.Record), size+r.Size
			if len(handful) == handfulSize || size >= handfulBytes {
				pass()
			}
		})
	}))
}

// Each visits the records in the order in which they were written.
func (a *Ahead) Each(visit func(Record)) error {
	for handful := range a.handfuls {
		for _, r := range handful {
			visit(r)
		}
	}
	return a.err
}

// Close stops the reading, and waits for its end.
func (a *Ahead) Close() {
	a.stop()
	_ = a.Each(func(Record) {}) // nobody wants the rest, or its error
}
