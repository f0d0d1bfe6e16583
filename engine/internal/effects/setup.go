package effects

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/markdown"
	"github.com/catena/catena/engine/internal/mcpclient"
	"github.com/catena/catena/engine/internal/providers"
	"github.com/catena/catena/engine/internal/toolsets"
	"github.com/catena/catena/engine/internal/toolsets/agent"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

// Options say where effects take place, and with what. They mean what a session's options of the same names do.
type Options struct {
	// Dir is [Canonical].
	Dir, WorkDir    string
	Folders         []string
	Purpose         config.Purpose
	Chain, Policy   string
	Provider, Model string
	Context         int
	Think           string
	Fast            bool
	Tools           []tools.Tool
	MCPServers      []config.MCPServer
	// CaseDir, if set, is where the tools act. The settings and the policy are still those of Dir.
	CaseDir string
}

func (o Options) root() string { return cmp.Or(o.CaseDir, o.Dir) }

func (o Options) workDir() string { return cmp.Or(o.WorkDir, o.root()) }

// A Setup is the files and settings of one pass over a run, read once at its start.
type Setup struct {
	Settings *config.Config
	// Graph is nil if the setup is not for one chain.
	Graph *chains.Graph
	// Router is bound by the policy's allowlists.
	Router *providers.Router
	// Warnings are about the chain and the policy, and Broken about skills, commands and hooks.
	Warnings, Broken schemas.Diagnostics
	// Changes is the notice about what has changed in a trusted project.
	Changes string
	// Commands are the Markdown commands, if the setup is for a conversation.
	Commands []markdown.Command

	resources   *Resources
	files       config.Folder
	opts        Options
	guard       guard
	screen      screen
	catalog     *catalog
	servers     []*mcpclient.Server
	skills      markdown.List
	agents      []config.Agent
	readable    []string // the skills' places
	secretNames []string
	noDisk      bool
}

// SetUp reads what a run needs. A resumed run brings its stored chain, and any other nil.
func (r *Resources) SetUp(opts Options, stored *chains.Bundle) (*Setup, error) {
	s, err := r.readSettings(opts)
	if err != nil {
		return nil, err
	}
	if stored != nil {
		s.Graph, s.Warnings, err = r.StoredChain(*stored)
	} else {
		added := func() []string { return addedToolsets(s.Settings, opts.Tools) }
		s.Graph, s.Warnings, err = r.loadChain(s.files, opts.Chain, cmp.Or(opts.Purpose, config.ForChat), opts.Dir, added)
	}
	if err != nil {
		return nil, err
	}
	return s, s.complete()
}

// SetUpForAny is [Resources.SetUp] for chains that are not known ahead.
func (r *Resources) SetUpForAny(opts Options) (*Setup, error) {
	s, err := r.readSettings(opts)
	if err != nil {
		return nil, err
	}
	return s, s.complete()
}

// Inspect gives a setup to find faults in, and leaves the database alone. It has no
// chain. The error is the policy's, and the setup is there even so; but its Router
// is then bound by nothing, so nothing of the user's may be sent through it.
func (r *Resources) Inspect(settings *config.Config, opts Options) (s *Setup, err error) {
	s = &Setup{Settings: settings, resources: r, files: r.home, opts: opts, catalog: builtinTools()}
	s.guard, s.Warnings, err = r.findPolicy(r.home, opts.Policy, opts.Dir)
	s.screen = newScreen(opts.Dir, func() (guard, error) { return s.guard, err }, guard.withoutAnswers)
	if err != nil {
		s.Router = r.Router(settings, opts)
		return s, err
	}
	s.route()
	return s, nil
}

func (r *Resources) readSettings(opts Options) (_ *Setup, err error) {
	s := &Setup{resources: r, files: r.home.At(opts.Dir), opts: opts, catalog: builtinTools()}
	if s.Settings, err = s.files.LoadFor(opts.Dir); err != nil {
		return nil, err
	}
	s.Settings.AddMCPServers(opts.MCPServers)
	s.secretNames = secretNames(s.Settings)
	if len(opts.Tools) > 0 {
		s.catalog = newCatalog(toolsets.Builtin(), opts.Tools)
	}
	r.telemetryOn.Store(s.WantsTelemetry())
	return s, nil
}

// complete reads the policy, and all that it has a say in.
func (s *Setup) complete() error {
	found, warnings, err := s.resources.findPolicy(s.files, s.opts.Policy, s.opts.Dir)
	if err != nil {
		return err
	}
	if found, err = found.withFolders(s.opts.Policy, s.opts.Folders); err != nil {
		return err
	}
	found.dir = s.opts.root()
	s.guard, s.Warnings = found, slices.Concat(s.Warnings, warnings)
	s.route()
	s.screen = newScreen(s.opts.root(), func() (guard, error) { return found, nil }, guard.withAnswers)
	s.Changes = s.files.ChangedNotice(s.opts.Dir)
	s.extend()
	return nil
}

// WantsTelemetry reports whether the settings turn telemetry on.
func (s *Setup) WantsTelemetry() bool {
	return s.Settings.Get(config.TelemetryEnabled, s.opts.Dir) == "true"
}

// setting answers a step's needs, and passes on the remarks about the model that was picked and the notes.
func (s *Setup) setting(ctx context.Context, need chains.Needs, notice func(string) error) (setting engine.Setting, err error) {
	if need&(chains.NeedSettings|chains.NeedModel) != 0 {
		setting.OS, setting.Arch = runtime.GOOS, runtime.GOARCH
		setting.Settings = map[string]string{
			"think":        cmp.Or(s.opts.Think, s.Settings.Get(config.DefaultThink, s.opts.Dir)),
			"alt_model":    s.Settings.Get(config.DefaultAltModel, s.opts.Dir),
			"alt_provider": s.Settings.Get(config.DefaultAltProvider, s.opts.Dir),
			"max_tokens":   s.Settings.Get(config.DefaultMaxTokens, s.opts.Dir),
		}
		setting.Settings["think"] = cmp.Or(setting.Settings["think"], "auto")
	}
	if need&chains.NeedModel != 0 {
		provider, model, remark, err := s.Router.Default(ctx)
		if err == nil && remark != "" {
			err = notice(remark)
		}
		if err != nil {
			return setting, err
		}
		setting.Settings["model"], setting.Settings["default_model"] = model, model
		setting.Settings["provider"], setting.Settings["default_provider"] = provider, provider
	}
	if need&chains.NeedProject != 0 {
		notes, remarks := s.Notes()
		for _, remark := range remarks {
			if err := notice(remark); err != nil {
				return setting, err
			}
		}
		setting.ProjectDir, setting.ProjectNotes, setting.ProjectSkills = s.opts.workDir(), notes, s.skills.Text
	}
	if need&chains.NeedTools != 0 {
		setting.Tools, err = s.specs(ctx, notice)
		setting.Tools = agent.WithRoster(setting.Tools, s.agents)
		setting.Instructions = s.instructions(setting.Tools)
	}
	return setting, err
}
