package host

import (
	"errors"
	"strings"

	"github.com/catena/catena/engine/tools"
)

// KeyMark stands for an API key in all that is stored or sent to a model.
const KeyMark = "[key]"

var errKeyLost = errors.New("the change would put " + KeyMark + " in place of an API key that is hidden from you. " +
	"Use edit_file, and leave the key out of old_string and new_string")

func (t *Toolbox) withoutKeys(text string) string {
	if t.HideKeys == nil {
		return text
	}
	return t.HideKeys.Replace(text)
}

// changeWithoutKeys returns a change as it may be stored and shown. A model that
// writes back what it has read would destroy the key, so that is refused.
func (t *Toolbox) changeWithoutKeys(change *tools.Change) (*tools.Change, error) {
	if t.HideKeys == nil || change == nil {
		return change, nil
	}
	shown := *change
	shown.New = t.withoutKeys(change.New)
	if change.Old != nil {
		shown.Old = new(t.withoutKeys(*change.Old))
		if *shown.Old != *change.Old && strings.Count(change.New, KeyMark) > strings.Count(*change.Old, KeyMark) {
			return nil, errKeyLost
		}
	}
	return &shown, nil
}
