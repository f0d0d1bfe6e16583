package session

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/mcpclient"
	"github.com/catena/catena/engine/internal/providers"
	"github.com/catena/catena/engine/tools"
)

// An mcpStatus says whether an MCP server works.
type mcpStatus struct {
	Name  string
	Tools int
	Err   error
}

// checkMCP starts the MCP servers of a project, waits up to ten seconds for
// them, and stops them again. If the settings cannot be read it finds none.
func (h *Home) checkMCP(ctx context.Context, dir string) (statuses []mcpStatus) {
	dir = canonical(dir)
	settings, err := h.config.LoadFor(dir)
	if err != nil {
		return nil
	}
	group := h.mcpGroup(Options{Dir: dir})
	defer group.Close()
	servers := group.Configure(settings.MCPServers)
	mcpclient.Await(ctx, servers)
	for _, server := range servers {
		listed, err := server.Tools()
		statuses = append(statuses, mcpStatus{server.Name(), len(listed), err})
	}
	return statuses
}

func (h *Home) mcpGroup(opts Options) *mcpclient.Group {
	return &mcpclient.Group{Dir: opts.Dir, Taken: toolsetsOf(opts.Tools), Unlock: h.unlock, Changed: opts.Changed}
}

// unlock gives a server its secrets, among which no model's key may be.
func (h *Home) unlock(server config.MCPServer) (config.MCPServer, error) {
	if server.AuthEnv == "" {
		return h.config.UnlockMCPServer(server)
	}
	settings, err := h.config.Load()
	if err != nil {
		return server, err
	}
	if slices.Contains(providers.KeyVariables(), server.AuthEnv) ||
		slices.ContainsFunc(settings.Backends, func(b config.Backend) bool { return b.APIKeyEnv == server.AuthEnv }) {
		return server, fmt.Errorf("%s holds a model's key, which no MCP server is sent; give it a token of its own", server.AuthEnv)
	}
	return h.config.UnlockMCPServer(server)
}

func toolsetsOf(own []tools.Tool) (names []string) {
	for _, tool := range own {
		if name := tool.Spec().Toolset; !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// addedToolsets names the toolsets beyond the built-in ones.
func addedToolsets(settings *config.Config, own []tools.Tool) []string {
	taken := toolsetsOf(own)
	return append(mcpclient.Toolsets(settings.MCPServers, taken), taken...)
}

// mayMatchServed reports whether a hook's pattern could cover a tool that only a running server can tell of.
func (s *setup) mayMatchServed(match string) bool {
	return slices.ContainsFunc(addedToolsets(s.settings, s.opts.Tools), func(toolset string) bool {
		return slices.ContainsFunc(strings.Split(match, "|"), func(pattern string) bool {
			prefix, _, qualified := strings.Cut(strings.TrimSpace(pattern), ".")
			matches, _ := path.Match(prefix, toolset)
			return matches || !qualified
		})
	})
}

// startServers starts, in the background, the servers that the chain can use.
func (s *setup) startServers(group *mcpclient.Group) {
	s.servers = group.Configure(s.settings.MCPServers)
	for _, server := range s.servers {
		if s.graph.UsesToolset(server.Toolset) {
			server.Start()
		}
	}
}

// grantedServers lists those whose tools some model of the run may be offered.
// A pass is told its tools once, so the chains that it loads at need count too.
func (s *setup) grantedServers() []*mcpclient.Server {
	if len(s.servers) == 0 {
		return nil
	}
	graphs := []*chains.Graph{s.graph}
	services := []string{engine.CompactChain, engine.JudgeChain}
	for _, hook := range s.settings.Hooks {
		if hook.Chain != "" {
			services = append(services, hook.Chain)
		}
	}
	for _, name := range services {
		if graph, err := s.loadService(name); err == nil { // whoever needs it reports the error
			graphs = append(graphs, graph)
		}
	}
	return slices.DeleteFunc(slices.Clone(s.servers), func(server *mcpclient.Server) bool {
		isGranted := slices.ContainsFunc(graphs, func(g *chains.Graph) bool { return g.GrantsToolset(server.Toolset) })
		return !isGranted && !s.graph.MayDelegateToolset(server.Toolset)
	})
}

// specs lists the tools that the chain's models can be offered, the servers' last. tell gets each server's trouble.
func (s *setup) specs(ctx context.Context, tell func(string) error) ([]tools.Spec, error) {
	granted := s.grantedServers()
	mcpclient.Await(ctx, granted)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	specs := slices.Clip(s.catalog.Specs)
	for _, server := range granted {
		listed, err := server.Tools()
		remarks := server.Remarks()
		if err != nil {
			remarks = []string{err.Error()}
		}
		for _, remark := range remarks {
			if err := tell(remark); err != nil {
				return nil, err
			}
		}
		for _, tool := range listed {
			specs = append(specs, tool.Spec())
		}
	}
	return specs, nil
}

// served returns the tools of the server that is this toolset, if one is.
func (s *setup) served(ctx context.Context, toolset string) ([]tools.Tool, error) {
	for _, server := range s.servers {
		if server.Toolset == toolset {
			server.Await(ctx)
			return server.Tools()
		}
	}
	return nil, nil
}

// setUp is [Home.setUp] with the session's own tools and servers, which a stored run does not hold.
func (s *Session) setUp(opts Options, stored *plan) (*setup, error) {
	opts.Tools, opts.MCPServers = s.opts.Tools, s.opts.MCPServers
	setup, err := s.home.setUp(opts, stored)
	if err == nil {
		setup.startServers(s.servers)
	}
	return setup, err
}

// settingOf answers a step's needs, and says once a session what is amiss with the notes or a server.
func (s *Session) settingOf(ctx context.Context, setup *setup, need chains.Needs, notice func(string) error) (engine.Setting, error) {
	once := func(text string) error {
		if s.warned[text] {
			return nil
		}
		s.warned[text] = true
		return notice(text)
	}
	setting, err := setup.setting(ctx, need, once)
	if err != nil || need&chains.NeedTools == 0 || len(setup.servers) == 0 {
		return setting, err
	}
	setting.Tools, err = setup.specs(ctx, once)
	return setting, err
}
