package journal

import (
	"errors"
	"slices"

	"github.com/catena/catena/engine"
)

// InputParts is what a [Withheld] holds of a run's input. Of a list it has only
// the items with a secret, so that one such item does not store a batch twice.
type InputParts struct {
	Whole *engine.Value        `json:"whole,omitempty"`
	Items map[int]engine.Value `json:"items,omitempty"`
}

// PartsOf picks parts of an input, which may be nil.
func PartsOf(input *engine.Value, picks func(any) bool) (parts InputParts, found bool) {
	if input == nil {
		return parts, false
	}
	list, isList := input.Data.([]any)
	if !isList {
		return InputParts{Whole: input}, picks(input.Data)
	}
	parts.Items = map[int]engine.Value{}
	for i, item := range list {
		if picks(item) {
			parts.Items[i] = engine.Value{Data: item}
		}
	}
	return parts, len(parts.Items) > 0
}

// PutInto gives the stored input with the parts in their places.
func (p InputParts) PutInto(stored *engine.Value) (*engine.Value, error) {
	if p.Whole != nil {
		return p.Whole, nil
	}
	list, _ := stored.Data.([]any)
	list = slices.Clone(list)
	for i, item := range p.Items {
		if i < 0 || i >= len(list) {
			return stored, errors.New("its record has a secret for an item that its input lacks")
		}
		list[i] = item.Data
	}
	return &engine.Value{Data: list}, nil
}
