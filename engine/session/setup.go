package session

import (
	"cmp"
	"context"
	"encoding/json"
	"runtime"
	"slices"
	"sync"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/host"
	"github.com/catena/catena/engine/internal/markdown"
	"github.com/catena/catena/engine/internal/mcpclient"
	"github.com/catena/catena/engine/internal/providers"
	"github.com/catena/catena/engine/internal/toolsets/agent"
	"github.com/catena/catena/engine/internal/toolsets/basic"
	"github.com/catena/catena/engine/internal/toolsets/files"
	"github.com/catena/catena/engine/internal/toolsets/shell"
	"github.com/catena/catena/engine/internal/toolsets/web"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/schemas"
)

var builtinTools = sync.OnceValue(func() *host.Catalog { return catalogWith(nil) })

func catalogWith(own []tools.Tool) *host.Catalog {
	return host.NewCatalog(files.Tools(), shell.Tools(), web.Tools(), basic.Tools(), agent.Tools(), own)
}

// A setup is the files and settings of one pass over a run, read once at its start.
type setup struct {
	home     *Home
	opts     Options
	settings *config.Config
	graph    *chains.Graph
	vars     map[string]any
	guard    guard
	router   *providers.Router
	catalog  *host.Catalog
	servers  []*mcpclient.Server
	warnings schemas.Diagnostics
	skills   markdown.Skills
	readable []string // the skills' places
	screen   screen
	changes  string              // the notice about what has changed in a trusted project
	broken   schemas.Diagnostics // skills, commands and hooks
}

// setUp reads what a run needs. A resumed run brings its own chain.
func (h *Home) setUp(opts Options, stored *plan) (*setup, error) {
	return h.setUpAround(opts, func(s *setup, found config.Folder) (*chains.Graph, schemas.Diagnostics, error) {
		if stored != nil {
			return h.storedChain(*stored)
		}
		return h.loadChain(found, opts.Chain, opts.purpose(), opts.Dir, func() []string { return addedToolsets(s.settings, opts.Tools) })
	})
}

func (h *Home) setUpAround(opts Options, chain func(*setup, config.Folder) (*chains.Graph, schemas.Diagnostics, error)) (_ *setup, err error) {
	s := &setup{home: h, opts: opts, catalog: builtinTools()}
	found := h.config.At(opts.Dir)
	if s.settings, err = found.LoadFor(opts.Dir); err != nil {
		return nil, err
	}
	s.settings.AddMCPServers(opts.MCPServers)
	if len(opts.Tools) > 0 {
		s.catalog = catalogWith(opts.Tools)
	}
	h.telemetryOn.Store(s.wantsTelemetry())
	var ofChain, ofPolicy schemas.Diagnostics
	if s.graph, ofChain, err = chain(s, found); err != nil {
		return nil, err
	}
	if s.guard, ofPolicy, err = h.findPolicy(found, opts.Policy, opts.Dir); err != nil {
		return nil, err
	}
	s.warnings = slices.Concat(ofChain, ofPolicy)
	s.route()
	s.screen = newScreen(opts.Dir, func() (guard, error) { return s.guard, nil }, guard.withAnswers)
	s.changes = found.ChangedNotice(opts.Dir)
	s.extend(found)
	return s, nil
}

func (s *setup) bindVars() (err error) {
	s.vars, err = s.opts.readVars(s.graph)
	return err
}

// warm does the first turn's one-time work while the person is still typing.
func (s *Session) warm() {
	if setup, err := s.setUp(s.current(), nil); err == nil {
		var parameters []json.RawMessage
		for _, spec := range setup.catalog.Specs {
			parameters = append(parameters, spec.Parameters)
		}
		setup.router.Warm(s.life, parameters...)
	}
}

// setting answers a step's needs, and passes on the remarks about the model that was picked and the notes.
func (s *setup) setting(ctx context.Context, need chains.Needs, notice func(string) error) (setting engine.Setting, _ error) {
	if need&(chains.NeedSettings|chains.NeedModel) != 0 {
		setting.OS, setting.Arch = runtime.GOOS, runtime.GOARCH
		setting.Settings = map[string]string{
			"think":        s.settings.Get(config.DefaultThink, s.opts.Dir),
			"alt_model":    s.settings.Get(config.DefaultAltModel, s.opts.Dir),
			"alt_provider": s.settings.Get(config.DefaultAltProvider, s.opts.Dir),
			"max_tokens":   s.settings.Get(config.DefaultMaxTokens, s.opts.Dir),
		}
		setting.Settings["think"] = cmp.Or(setting.Settings["think"], "auto")
	}
	if need&chains.NeedModel != 0 {
		provider, model, remark, err := s.router.Default(ctx)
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
		notes, remarks := projectNotes(s.screen)
		for _, remark := range remarks {
			if err := notice(remark); err != nil {
				return setting, err
			}
		}
		setting.ProjectDir, setting.ProjectNotes, setting.ProjectSkills = s.opts.workDir(), notes, s.skills.List()
	}
	if need&chains.NeedTools != 0 {
		setting.Tools = s.catalog.Specs
	}
	return setting, nil
}
