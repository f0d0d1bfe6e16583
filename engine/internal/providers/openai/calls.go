package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/catena/catena/engine/llm"
)

// A callPiece is part of a streamed call. Servers leave out or repeat any field.
type callPiece struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"` // a string, or from some servers the object
	} `json:"function"`
	Extra extraContent `json:"extra_content"`
}

// extraContent is where Gemini's compatible endpoint signs a call.
type extraContent struct {
	Google struct {
		Signature string `json:"thought_signature"`
	} `json:"google"`
}

type partialCall struct {
	index     *int
	id, name  string
	arguments []byte
	signature string
}

// A callJoiner puts streamed calls together.
type callJoiner struct{ calls []*partialCall }

func (j *callJoiner) add(piece callPiece) {
	var arguments string
	if raw := piece.Function.Arguments; json.Unmarshal(raw, &arguments) != nil {
		arguments = string(raw)
	}
	c := j.find(piece)
	if c == nil || piece.Function.Name != "" && c.name != "" && piece.Function.Name != c.name {
		c = &partialCall{index: piece.Index, id: piece.ID}
		j.calls = append(j.calls, c)
	}
	c.name = cmp.Or(c.name, piece.Function.Name)
	c.signature = cmp.Or(c.signature, piece.Extra.Google.Signature)
	c.arguments = append(c.arguments, arguments...)
}

// find returns the call that a piece continues: the latest that agrees with it
// in whichever of id and index it gives.
func (j *callJoiner) find(piece callPiece) *partialCall {
	for _, c := range slices.Backward(j.calls) {
		sameID := piece.ID == "" || piece.ID == c.id
		sameIndex := piece.Index == nil || c.index == nil || *piece.Index == *c.index
		if sameID && sameIndex {
			return c
		}
	}
	return nil
}

// joined returns the calls, and the signatures of those that have one, by position.
func (j *callJoiner) joined() (calls []llm.ToolCall, signatures map[int]string) {
	for _, c := range j.calls {
		if c.signature != "" {
			if signatures == nil {
				signatures = map[int]string{}
			}
			signatures[len(calls)] = c.signature
		}
		for _, arguments := range splitObjects(c.arguments) {
			calls = append(calls, llm.ToolCall{ID: c.id, Function: llm.Function{Name: c.name, Arguments: arguments}})
		}
	}
	return calls, signatures
}

// splitObjects parts the arguments of calls that nothing else told apart.
// Anything but a row of JSON values comes back whole.
func splitObjects(arguments []byte) []string {
	whole := []string{string(arguments)}
	if json.Valid(arguments) {
		return whole
	}
	var objects []string
	for decoder := json.NewDecoder(bytes.NewReader(arguments)); decoder.More(); {
		var object json.RawMessage
		if decoder.Decode(&object) != nil || object[0] != '{' {
			return whole
		}
		objects = append(objects, string(object))
	}
	if len(objects) < 2 {
		return whole
	}
	if objects[0] == "{}" { // some servers open each call with this placeholder
		return objects[1:]
	}
	return objects
}
