package host

import (
	"fmt"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// unkept is [tools.Env.Unkept]. It foretells what [Log.KeepChanges] would do.
func (t *Toolbox) unkept(content string) string {
	if len(content) > MaxUndoBytes {
		return fmt.Sprintf("it is too large to keep a copy of (over %d MiB)", MaxUndoBytes>>20)
	}
	return ""
}

// askIfUnkept leaves an overwrite that nothing could take back to the person, whatever the rules and the mode allow.
func askIfUnkept(verdict *engine.Verdict) {
	change := verdict.Action.Change
	if change == nil || change.Unkept == "" {
		return
	}
	verdict.Always = nil
	verdict.Decision = policies.Decision{
		Action: policies.Approve, PersonOnly: true, Timeout: verdict.Decision.Timeout, Rule: schemas.Pos{File: "the limit on undo"},
		Reason: "Overwriting this file cannot be undone: " + change.Unkept + ".",
	}
}
