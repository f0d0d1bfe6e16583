package session

import (
	"cmp"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/host"
)

// Effects gives the options that say where and with what a chain acts. Like [Home.Resources], it is for the engine's own packages.
func (o Options) Effects() effects.Options {
	return effects.Options{
		Dir: o.Dir, WorkDir: o.WorkDir, Folders: o.Folders, Purpose: o.Purpose, Chain: o.Chain, Policy: o.Policy,
		Provider: o.Provider, Model: o.Model, Context: o.Context, Think: o.Think, Fast: o.Fast, Tools: o.Tools, MCPServers: o.MCPServers,
		CaseDir: o.trial().Dir,
	}
}

// setUp reads what a run needs, and starts its servers. The session's own tools
// and servers are added, since a stored run does not hold them.
func (s *Session) setUp(opts Options, stored *chains.Bundle) (*effects.Setup, error) {
	if err := s.withMode(opts).checkSandbox(); err != nil {
		return nil, err
	}
	opts.Tools, opts.MCPServers = s.opts.Tools, s.opts.MCPServers
	setup, err := s.home.resources.SetUp(opts.Effects(), cmp.Or(stored, opts.trial().Chain))
	if err != nil {
		return nil, err
	}
	setup.StartServers(s.servers)
	return setup, nil
}

// warm does the first turn's one-time work while the person is still typing.
func (s *Session) warm() {
	if setup, err := s.setUp(s.current(), nil); err == nil {
		setup.Warm(s.life)
	}
}

// effectsOf ties a pass's effects to the session, its frontend and its log.
func (s *Session) effectsOf(p *pass, log *host.Log) *effects.Effects {
	wiring := effects.Wiring{
		Vault: p.vault, Mode: func() effects.Mode { return s.mode(p.opts) }, Hooks: p.features.Hooks,
		LastSeen: s.state.LastSeen, Changing: log.KeepChanges(p.setup.Sealer()), Jobs: &s.jobs,
		Intercept: s.opts.trial().Intercept, SandboxTemp: s.sandboxTemp(), AllowEdits: func() error { return s.allowEdits(p.opts) },
	}
	if s.opts.Workspace != nil {
		wiring.Workspace = s.opts.Workspace(s.id)
	}
	return p.setup.Effects(wiring)
}

// mode is a run's mode as the person has it at this moment.
func (s *Session) mode(started Options) effects.Mode {
	opts := s.withMode(started)
	mode := effects.Mode{Auto: opts.Auto, Edits: opts.Edits, Sandbox: opts.Sandbox, Judge: opts.Judge}
	if opts.Trial != nil {
		mode.Borrowed, mode.Wary = opts.Trial.Dir == "", opts.Trial.Wary
	}
	if opts.Plan {
		mode.PlanFile = s.planFile()
	}
	return mode
}

func (s *Session) earlier() effects.Earlier {
	return effects.Earlier{Secrets: s.state.Secrets(), Marks: s.state.Marks()}
}
