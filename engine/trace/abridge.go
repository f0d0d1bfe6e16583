package trace

import (
	"encoding/json"
	"hash/maphash"

	"github.com/catena/catena/engine/internal/recent"
	"github.com/catena/catena/engine/internal/requestbody"
)

// An Abridged is a request in which what an earlier one held too is only pointed at.
type Abridged struct {
	Request
	// Fields are all but the messages: the settings, tools and schema, and in some protocols the instruction.
	Fields   []Part `json:"fields"`
	Messages []Part `json:"messages"`
}

// A Part is a field, or some messages in a row. It has either a Value or SameAs.
type Part struct {
	Name  string          `json:"name,omitempty"` // of a field
	Value json.RawMessage `json:"value,omitempty"`
	// SameAs is the ID of an earlier request that has this field, or these messages as its From to To, counted from 1.
	SameAs string `json:"same_as,omitempty"`
	From   int    `json:"from,omitempty"`
	To     int    `json:"to,omitempty"`
}

const (
	// shortestRepeat is the size below which a part is easier to read again than to look up.
	shortestRepeat = 200
	// rememberedParts bounds an Abridger's memory. What it has forgotten is given in full again.
	rememberedParts = 1 << 15
)

// An Abridger shortens requests that are shown one after another, since a loop's
// requests in full grow with the square of its length.
type Abridger struct {
	seed             maphash.Seed
	fields           recent.Cache[uint64, string] // by digest, the request that gave one in full
	inFull, inLatest recent.Cache[uint64, place]  // of messages, by digest
}

// A place is a message of a request that was shown.
type place struct {
	in    *shownRequest
	index int
}

type shownRequest struct {
	id       string
	messages []uint64 // digests
}

// NewAbridger returns an Abridger that has seen no request.
func NewAbridger() *Abridger {
	a := &Abridger{seed: maphash.MakeSeed()}
	a.fields.Limit, a.inFull.Limit, a.inLatest.Limit = rememberedParts, rememberedParts, rememberedParts
	return a
}

// Abridge takes the request that is shown next.
func (a *Abridger) Abridge(r Request) Abridged {
	abridged := Abridged{Request: r, Messages: []Part{}}
	var messages []string
	for _, part := range requestbody.Parts(r.body) {
		if part.IsMessage {
			messages = append(messages, part.JSON)
		} else {
			abridged.Fields = append(abridged.Fields, a.field(r, part))
		}
	}
	shown := &shownRequest{id: r.ID}
	for _, message := range messages {
		shown.messages = append(shown.messages, maphash.String(a.seed, message))
	}
	for i := 0; i < len(messages); {
		part, count := a.repeat(shown.messages[i:])
		if count == 0 {
			part, count = Part{Value: json.RawMessage(r.redactor.JSON(messages[i]))}, 1
			if len(messages[i]) >= shortestRepeat {
				a.inFull.Put(shown.messages[i], place{&shownRequest{id: r.ID}, i}, 1)
			}
		}
		abridged.Messages = append(abridged.Messages, part)
		i += count
	}
	// Backwards, so that of equal messages the first is remembered, from which the longest run starts.
	for i := len(messages) - 1; i >= 0; i-- {
		a.inLatest.Put(shown.messages[i], place{shown, i}, 1)
	}
	return abridged
}

func (a *Abridger) field(r Request, field requestbody.Part) Part {
	if len(field.JSON) >= shortestRepeat {
		digest := maphash.String(a.seed, field.Field+field.JSON)
		if id, found := a.fields.Get(digest); found {
			return Part{Name: field.Field, SameAs: id}
		}
		a.fields.Put(digest, r.ID, 1)
	}
	return Part{Name: field.Field, Value: json.RawMessage(r.redactor.JSON(field.JSON))}
}

// repeat finds how many of some messages, from their first, an earlier request had in a row.
// A message on its own is pointed at where it stands in full, and not at a pointer to it.
func (a *Abridger) repeat(digests []uint64) (_ Part, count int) {
	if latest, found := a.inLatest.Get(digests[0]); found {
		earlier := latest.in.messages[latest.index:]
		for count < min(len(earlier), len(digests)) && earlier[count] == digests[count] {
			count++
		}
		if count > 1 {
			return latest.part(count), count
		}
	}
	if whole, found := a.inFull.Get(digests[0]); found {
		return whole.part(1), 1
	}
	return Part{}, 0
}

func (p place) part(count int) Part {
	return Part{SameAs: p.in.id, From: p.index + 1, To: p.index + count}
}
