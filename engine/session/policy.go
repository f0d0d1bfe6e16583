package session

import (
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/trace"
)

// A SavedRule is what an "always" answer left behind for a project.
type SavedRule = effects.SavedRule

// SavedRules lists the rules of the project that dir is in, or all if that is "", oldest first.
func (h *Home) SavedRules(dir string) ([]SavedRule, error) { return h.resources.SavedRules(dir) }

// RemoveRule deletes a saved rule.
func (h *Home) RemoveRule(id string) error {
	store, err := h.store()
	if err != nil {
		return err
	}
	return store.RemoveRule(id)
}

// Decisions lists the latest decisions in a folder, or in all if that is "", newest first. A limit of 0 lists all.
func (h *Home) Decisions(dir string, limit int) ([]trace.Decision, error) {
	store, err := h.store()
	if err != nil {
		return nil, err
	}
	if dir != "" {
		dir = effects.Canonical(dir)
	}
	return trace.Decisions(store, dir, limit, h.gateRedactors(store))
}
