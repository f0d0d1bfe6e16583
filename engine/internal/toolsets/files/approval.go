package files

import (
	"fmt"

	"github.com/catena/catena/engine/tools"
)

// noFile is the basis of a file that does not exist.
const noFile = "none"

// basis identifies a content to the byte, or its absence.
func (r *request) basis(c content) string {
	if !c.exists {
		return noFile
	}
	return exactDigest(r.exact(c))
}

// unkept says why an overwrite would leave no copy of what it replaces, or is "".
func (w *rewrite) unkept(r *request, d draft) string {
	if w.replacement != nil || !d.old.exists || d.changesNothing() || r.env.Unkept == nil {
		return ""
	}
	return r.env.Unkept(d.old.raw)
}

// checkApproved holds a rewrite to what the person approved, which may have been
// days ago and in another process.
func (w *rewrite) checkApproved(r *request, d draft) error {
	approved := r.env.Approved.Change
	if approved == nil {
		if why := w.unkept(r, d); why != "" {
			return fmt.Errorf("%s was not overwritten: %s, and nobody was asked; make the call again", r.name, why)
		}
		return nil
	}
	if !r.stillApplies(approved, d) {
		return fmt.Errorf("%s has changed since this change was shown for approval, so nothing was written; make the call again", r.name)
	}
	return nil
}

func (r *request) stillApplies(approved *tools.Change, d draft) bool {
	if approved.Basis != "" {
		return approved.Basis == r.basis(d.old)
	}
	// Format version 1 stored no basis, only the text that was shown.
	now := d.change()
	if approved.Old == nil || now.Old == nil {
		return approved.Old == now.Old
	}
	return *approved.Old == *now.Old && approved.Line == now.Line
}
