package engine

import (
	"encoding/json"
	"slices"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/internal/plainjson"
	"github.com/catena/catena/engine/tools"
)

// A Value is a chain's value in a form that can be stored: a [*History], or
// anything that [chains.DecodeJSON] gives, with tasks' outputs inside it.
type Value struct{ Data any }

// MarshalJSON implements [json.Marshaler].
func (v Value) MarshalJSON() ([]byte, error) {
	if history, ok := v.Data.(*History); ok && history.offer == nil {
		return plainjson.Marshal(map[string]*History{"history": history})
	}
	if isPlain(v.Data) {
		return plainjson.Marshal(map[string]any{"json": v.Data})
	}
	return plainjson.Marshal(map[string]packed{"packed": pack(v.Data)})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	var stored struct {
		History *History
		JSON    json.RawMessage
		Packed  *packed
	}
	switch err = json.Unmarshal(data, &stored); {
	case err != nil:
	case stored.History != nil:
		v.Data = stored.History
	case stored.Packed != nil:
		v.Data = stored.Packed.unpack()
	default:
		v.Data, err = chains.DecodeStoredJSON(stored.JSON)
	}
	return err
}

// A packed is a value that JSON alone would not give back. One of the first four fields is set.
type packed struct {
	List    []Value          `json:"list,omitempty"`
	Object  map[string]Value `json:"object,omitempty"`
	Command *Value           `json:"command,omitempty"`
	// History is one that a chat of the run has added to, and so may be compacted.
	History *History `json:"history,omitempty"`
	// These are what the history's open calls may use.
	Offered   []tools.Spec   `json:"offered,omitempty"`
	Grants    *chains.Grants `json:"grants,omitempty"`
	WithNotes bool           `json:"with_notes,omitempty"`
}

func isPlain(value any) bool {
	switch v := value.(type) {
	case *History, commandOutput:
		return false
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !isPlain(item) })
	case map[string]any:
		for _, item := range v {
			if !isPlain(item) {
				return false
			}
		}
	}
	return true
}

func pack(value any) (p packed) {
	switch v := value.(type) {
	case *History:
		if p.History = v; len(v.unanswered()) > 0 {
			p.Offered, p.Grants, p.WithNotes = v.offer.specs, v.offer.grants, v.offer.withNotes
		}
	case commandOutput:
		p.Command = &Value{map[string]any(v)}
	case []any:
		p.List = make([]Value, len(v))
		for i, item := range v {
			p.List[i].Data = item
		}
	case map[string]any:
		p.Object = make(map[string]Value, len(v))
		for key, item := range v {
			p.Object[key] = Value{item}
		}
	}
	return p
}

func (p *packed) unpack() any {
	switch {
	case p.History != nil:
		p.History.offer = &offer{specs: p.Offered, grants: p.Grants, withNotes: p.WithNotes}
		return p.History
	case p.Command != nil:
		fields, _ := p.Command.Data.(map[string]any)
		return commandOutput(fields)
	case p.Object != nil:
		object := make(map[string]any, len(p.Object))
		for key, item := range p.Object {
			object[key] = item.Data
		}
		return object
	}
	list := make([]any, len(p.List))
	for i, item := range p.List {
		list[i] = item.Data
	}
	return list
}
