package effects

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// Hooks lists those of the settings, as a run keeps them.
func (s *Setup) Hooks() (hooks []engine.Hook) {
	for _, h := range s.Settings.Hooks {
		timeout, _ := time.ParseDuration(h.Timeout) // checked when the file was read
		hook := engine.Hook{On: engine.Moment(h.On), Match: h.Match, Command: h.Command, Chain: h.Chain, Timeout: timeout, Dir: cmp.Or(h.Dir, s.opts.root()), Pin: h.Pin}
		if h.Problem != nil {
			hook.Broken = fmt.Sprintf("%s: %s", h.Problem.Pos, h.Problem.Message)
		}
		if hook.Broken == "" || hook.On == engine.BeforeTool {
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

// ProblemOf says why a hook cannot work, or gives nil.
func (s *Setup) ProblemOf(hook config.Hook) *schemas.Diagnostic {
	if hook.Problem != nil {
		problem := *hook.Problem
		if engine.Moment(hook.On) == engine.BeforeTool {
			problem.Message += "; until it is mended, the tool calls that this hook may guard are refused"
		}
		return &problem
	}
	covers := func(spec tools.Spec) bool {
		return engine.Hook{Match: hook.Match}.Covers(spec.Toolset + "." + spec.Name)
	}
	if slices.ContainsFunc(s.catalog.Specs, covers) || s.mayMatchServed(hook.Match) {
		return nil
	}
	var names []string
	for _, spec := range s.catalog.Specs {
		names = append(names, spec.Name, spec.Toolset+"."+spec.Name)
	}
	return &schemas.Diagnostic{
		Pos: hook.Pos, Severity: schemas.Warning, Hint: schemas.Suggest(hook.Match, names),
		Message: fmt.Sprintf("this hook never runs: %q matches no tool", hook.Match),
	}
}

// hookChecker gives what a toolbox asks just before it runs a hook's command.
func (s *Setup) hookChecker(hooks []engine.Hook) func(command, dir string) error {
	return func(command, dir string) error {
		isUsersOwn := func(h config.Hook) bool { return h.Command == command && h.Pin == "" && h.Problem == nil }
		if slices.ContainsFunc(s.Settings.Hooks, isUsersOwn) {
			return nil
		}
		pin := ""
		if i := slices.IndexFunc(hooks, func(h engine.Hook) bool { return h.Command == command && h.Pin != "" }); i >= 0 {
			pin = hooks[i].Pin
		}
		return s.resources.home.CheckHook(s.opts.Dir, command, dir, pin)
	}
}
