package session

import (
	"slices"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
)

// hookChecker gives what a toolbox asks just before it runs a hook's command.
// The hooks are the run's, which may be older than the settings.
func (s *setup) hookChecker(hooks []engine.Hook) func(command, dir string) error {
	return func(command, dir string) error {
		isUsersOwn := func(h config.Hook) bool { return h.Command == command && h.Pin == "" && h.Problem == nil }
		if slices.ContainsFunc(s.settings.Hooks, isUsersOwn) {
			return nil
		}
		pin := ""
		if i := slices.IndexFunc(hooks, func(h engine.Hook) bool { return h.Command == command && h.Pin != "" }); i >= 0 {
			pin = hooks[i].Pin
		}
		return s.home.config.CheckHook(s.opts.Dir, command, dir, pin)
	}
}

// newChanges returns the notice about a project that has changed, unless the session's last pass had the same.
func (s *Session) newChanges(setup *setup) string {
	if setup.changes == s.toldChanges {
		return ""
	}
	s.toldChanges = setup.changes
	return setup.changes
}
