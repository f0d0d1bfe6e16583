package chains

import (
	"errors"
	"reflect"
)

// memory is the account of what a rendering builds.
//
// The limit on memory is on what is held at once, so that a loop may build a
// text piece by piece. Adding up what is built is cheap and measuring what is
// held is not, so held only grows until it would pass the limit. Then the
// renderer measures what it can still reach, and goes on from that figure.
type memory struct {
	held int // in bytes

	given       any // the data, which the template did not build
	givenBlocks map[block]bool
}

// A block is the memory of a list, an object or a long string, which several values may share.
type block struct {
	address uintptr
	length  int
}

const (
	// A unit of a renderer's work, such as an action, takes about a microsecond.
	operationsPerWork = 10
	workPerPoll       = operationsPerPoll / operationsPerWork
	bytesPerWork      = 128

	itemBytes  = 24 // in a list
	fieldBytes = 64 // in an object
)

var (
	errTemplateBytes = errors.New("the template would build more than the limit of 256 MiB; work on less at a time, as a map task does")
	errTemplateItems = errors.New("the template would build a list of more than the limit of 10,000,000 items")
	errTemplateDepth = errors.New("the template builds a value that is nested deeper than the limit of 1,000")
)

// spend counts work, and gives the error of a run that was stopped.
func (r *renderer) spend(work int) error { return r.meter.spend(work * operationsPerWork) }

// weigh is called before a value is walked or written out, since one that holds
// a part many times is far larger than its memory.
func (r *renderer) weigh(value any) (gauge, error) {
	g := gauge{meter: &r.meter, expanded: true}
	err := g.add(value, 0)
	return g, err
}

// reserve is called before size bytes are built.
func (r *renderer) reserve(size int) error {
	if size > MaxValueBytes {
		return errTemplateBytes
	}
	if r.held+size > MaxValueBytes {
		reachable, err := r.measure()
		if err != nil {
			return err
		}
		if min(r.held, reachable)+size > MaxValueBytes {
			return errTemplateBytes
		}
		// With no slack, a template near the limit would be measured at every step.
		const slack = MaxValueBytes / 4
		r.held = min(r.held, reachable, MaxValueBytes-slack-size)
	}
	r.held += size
	return r.spend(size / bytesPerWork)
}

// reserveItems is called before a list is built.
func (r *renderer) reserveItems(count int) error {
	if count > MaxValueItems {
		return errTemplateItems
	}
	return r.reserve(count * itemBytes)
}

// measure gives the size of the text so far, and of what the stack holds beyond the data.
func (r *renderer) measure() (int, error) {
	if r.givenBlocks == nil {
		r.givenBlocks = map[block]bool{}
		data := measurement{renderer: r, seen: r.givenBlocks}
		if err := data.add(r.given, -MaxValueDepth); err != nil {
			return 0, err
		}
	}
	m := measurement{renderer: r, seen: map[block]bool{}, size: r.out.size()}
	for _, v := range r.stack {
		if err := m.add(v.value, 0); err != nil {
			return 0, err
		}
	}
	return m.size, nil
}

type measurement struct {
	renderer *renderer
	seen     map[block]bool
	size     int
}

func (m *measurement) add(value any, depth int) error {
	if depth > MaxValueDepth {
		return errTemplateDepth
	}
	const short = 256 // cheaper to count twice than to remember
	switch v := value.(type) {
	case string:
		if len(v) < short || m.isNew(value, len(v)) {
			m.size += len(v)
		}
	case shellText:
		m.size += len(v.text) + len(v.words)*wordBytes
	case *missing:
		return errors.Join(m.add(v.owner, depth+1), m.add(v.key, depth+1))
	case []any:
		if m.isNew(value, len(v)) {
			return m.addItems(v, depth)
		}
	default:
		if object, ok := objectOf(value); ok && m.isNew(value, 0) {
			return m.addFields(object, depth)
		}
	}
	return m.renderer.spend(1)
}

func (m *measurement) addItems(list []any, depth int) error {
	m.size += len(list) * itemBytes
	for _, item := range list {
		if err := m.add(item, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (m *measurement) addFields(object map[string]any, depth int) error {
	for key, item := range object {
		m.size += fieldBytes + len(key)
		if err := m.add(item, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (m *measurement) isNew(value any, length int) bool {
	b := block{reflect.ValueOf(value).Pointer(), length}
	if m.seen[b] || m.renderer.givenBlocks[b] {
		return false
	}
	m.seen[b] = true
	return true
}
