package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/starter"
)

func saveWorkflow(_ context.Context, s *Session, name string) (string, error) {
	if name == "" {
		return "", fmt.Errorf("%w: put a name after /save", ErrBadCommand)
	}
	chain, err := s.lastWorkflow()
	switch {
	case err != nil:
		return "", err
	case chain == nil:
		return "", fmt.Errorf("%w: no workflow has run in this session; switch the option `workflow` on, and ask for one", ErrBadCommand)
	case drivesNoTurn(name):
		return "", fmt.Errorf("%w: Catena itself runs the chain %q: pick another name", ErrBadCommand, name)
	}
	file, err := starter.WriteWorkflow(s.home.config, s.opts.Dir, name, chain)
	if _, refused := errors.AsType[config.Refusal](err); refused {
		return "", fmt.Errorf("%w: %w", ErrBadCommand, err)
	} else if err != nil {
		return "", err
	}
	s.changed()
	text := fmt.Sprintf("Saved as `%s`. Run it with `catena run --chain %s`, or choose it as the session's chain.", file.Path, name)
	if !s.home.config.Trusted(s.opts.Dir) {
		text += " It is found from every folder. After `catena trust`, saved workflows go in the project."
	}
	return text, nil
}

// lastWorkflow gives the chain of the latest workflow that was approved, or nil.
func (s *Session) lastWorkflow() (json.RawMessage, error) {
	store, err := s.home.store()
	if err != nil {
		return nil, err
	}
	wanted := func(eventType string) bool {
		return eventType == engine.CallDecided{}.Type() || eventType == engine.CallStarted{}.Type()
	}
	var last json.RawMessage
	proposed := map[string]json.RawMessage{} // by card
	err = store.Read(journal.Selection{Session: s.id, Wanted: wanted}, func(r journal.Record) {
		switch e := r.Event.(type) {
		case engine.CallDecided:
			if engine.IsWorkflow(e.Call.Toolset, e.Call.Tool) {
				proposed[recordOf(r).Card()] = e.Call.Args
			}
		case engine.CallStarted:
			if args := proposed[recordOf(r).Card()]; args != nil {
				last = args
			}
		}
	})
	var args engine.WorkflowArgs
	if err == nil && last != nil {
		err = json.Unmarshal(last, &args)
	}
	return args.Chain, err
}
