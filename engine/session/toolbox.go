package session

import (
	"slices"
	"sync"

	"github.com/catena/catena/engine/internal/host"
	"github.com/catena/catena/policies"
)

// mode is a run's mode as the person has it at this moment.
func (s *Session) mode(started Options) host.Mode {
	opts := s.withMode(started)
	mode := host.Mode{Auto: opts.Auto, Judge: opts.Judge}
	if opts.Plan {
		mode.PlanFile = s.planFile()
	}
	return mode
}

// A liveToolbox reads the saved rules at the first tool call, and again after one is added.
type liveToolbox struct {
	guard guard
	mode  func() host.Mode

	mu    sync.Mutex
	base  host.Toolbox
	armed bool
}

func (t *liveToolbox) get() (*host.Toolbox, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.armed {
		if err := t.guard.arm(&t.base); err != nil {
			return nil, err
		}
		t.armed = true
	}
	toolbox := t.base
	if toolbox.Mode = t.mode(); toolbox.PlanFile != "" {
		toolbox.Env.Outside = append(slices.Clip(toolbox.Env.Outside), toolbox.PlanFile)
	}
	return &toolbox, nil
}

func (t *liveToolbox) remember(rules []policies.Rule, approved bool) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.armed = false
	return t.guard.save(rules, approved)
}
