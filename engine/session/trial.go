package session

import (
	"errors"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/journal"
)

// A Trial makes a run one case of an eval, which lists of runs leave out.
// The run stores where it may act, so that it keeps to that if it is resumed.
type Trial struct {
	// Dir is the case's own folder, with links resolved, in which its tools act. Without one, only a person can let it edit a file.
	Dir string `json:"dir,omitempty"`
	// Wary asks about every call that may change something, even if the policy allows it. With a Dir it spares files and commands, which act there.
	Wary bool `json:"wary,omitempty"`
	// Chain runs in place of [Options.Chain].
	Chain *chains.Bundle `json:"-"`
	// Intercept stands between the run and the models.
	Intercept effects.Interceptor `json:"-"`
}

// HasRun reports whether a run is still stored.
func (h *Home) HasRun(id string) (bool, error) {
	_, err := h.findRun(id)
	if errors.Is(err, journal.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

func (o Options) trial() Trial {
	if o.Trial == nil {
		return Trial{}
	}
	return *o.Trial
}

// mark gives the choices that a new session starts with.
func (t *Trial) mark() map[string]string {
	if t == nil {
		return nil
	}
	return map[string]string{journal.CaseKey: "true"}
}
