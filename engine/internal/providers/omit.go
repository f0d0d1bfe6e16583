package providers

import (
	"encoding/binary"
	"hash/maphash"

	"github.com/catena/catena/engine/llm"
)

// An omission is how much of a message is kept from a server that refuses it.
type omission int

const (
	omitImages omission = iota + 1
	omitResult          // a tool's; the call still needs an answer
	omitMessage
)

// A place identifies a message together with all that came before it, so what is
// learnt of it holds for its own conversation and no other.
type place uint64

type omissions map[place]omission

// What the model reads in place of what is left out.
const (
	refusedImagesNote = "\n[An image was attached, but the server refused it, so you have not seen it. Say so if it matters.]"
	refusedResultNote = "[The call ran, but the server refused its result, so you have not seen it. Ask for less, or say so.]"
	gapNote           = "Some earlier messages of this conversation are left out, since the server refused the request with them. Do not guess what they said."
)

// placeOf works out all places on first need, which most prompts never have.
func (p *prompt) placeOf(m *llm.Message) place {
	if p.places != nil {
		return p.places[m]
	}
	p.places = make(map[*llm.Message]place, len(p.whole))
	var hash maphash.Hash
	hash.SetSeed(p.seed)
	for _, m := range p.whole {
		_, _ = hash.Write(binary.AppendUvarint([]byte(m.Role), uint64(len(m.Content))))
		_, _ = hash.WriteString(m.Content)
		for _, call := range m.CallTools {
			_, _ = hash.WriteString(call.ID + call.Function.Name + call.Function.Arguments)
		}
		for _, image := range m.Images {
			_, _ = hash.Write(image.Data)
		}
		p.places[m] = place(hash.Sum64())
	}
	return p.places[m]
}

// omit makes the prompt's history that of from, less the omissions.
func (p *prompt) omit(from []*llm.Message, omitted omissions) {
	p.history = make([]*llm.Message, 0, len(from))
	for _, m := range from {
		how := omitted[p.placeOf(m)]
		if how == 0 {
			p.history = append(p.history, m)
			continue
		}
		stub := *m
		stub.Images = nil
		switch how {
		case omitImages:
			stub.Content += refusedImagesNote
		case omitResult:
			stub.Content, stub.Saw = refusedResultNote, nil
		case omitMessage:
			p.gap = true
			continue
		}
		p.places[&stub] = p.placeOf(m)
		p.history = append(p.history, &stub)
	}
}

// kept is [llm.Reply.Kept]: the messages after the last one whose text is left out, and one more if there is any.
func (p *prompt) kept() int {
	intact := 0
	for intact < len(p.history) {
		sent, given := p.history[len(p.history)-1-intact], p.whole[len(p.whole)-1-intact]
		if sent != given && (p.places == nil || p.places[sent] != p.places[given] || sent.Content == refusedResultNote) {
			break
		}
		intact++
	}
	if intact == len(p.whole) {
		return 0
	}
	return min(intact+1, len(p.history))
}
