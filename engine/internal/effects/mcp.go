package effects

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/mcpclient"
	"github.com/catena/catena/engine/tools"
)

// An MCPStatus says whether an MCP server works.
type MCPStatus struct {
	Name  string
	Tools int
	Err   error
	// Remarks says what was left out of its lists.
	Remarks []string
}

// CheckMCP starts the MCP servers of a project, waits up to ten seconds for
// them, and stops them again. If the settings cannot be read it finds none.
func (r *Resources) CheckMCP(ctx context.Context, dir string) (statuses []MCPStatus) {
	dir = Canonical(dir)
	settings, err := r.home.LoadFor(dir)
	if err != nil {
		return nil
	}
	group := r.MCPGroup(Options{Dir: dir}, nil)
	defer group.Close()
	servers := group.Configure(settings.MCPServers)
	mcpclient.Await(ctx, servers)
	for _, server := range servers {
		listed, err := server.Tools()
		statuses = append(statuses, MCPStatus{server.Name(), len(listed), err, server.Remarks()})
	}
	return statuses
}

// MCPGroup gives a place for a folder's servers to run, from one [Setup] to the next. changed, which may be nil, is told when what they offer changes.
func (r *Resources) MCPGroup(opts Options, changed func()) *mcpclient.Group {
	return &mcpclient.Group{Dir: opts.Dir, Taken: toolsetsOf(opts.Tools), Unlock: r.unlock, Changed: changed}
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
func (s *Setup) mayMatchServed(match string) bool {
	return slices.ContainsFunc(addedToolsets(s.Settings, s.opts.Tools), func(toolset string) bool {
		return slices.ContainsFunc(strings.Split(match, "|"), func(pattern string) bool {
			prefix, _, qualified := strings.Cut(strings.TrimSpace(pattern), ".")
			matches, _ := path.Match(prefix, toolset)
			return matches || !qualified
		})
	})
}

// StartServers starts, in the background, the servers that the chain can use. With no chain, that is all.
func (s *Setup) StartServers(group *mcpclient.Group) {
	s.servers = group.Configure(s.Settings.MCPServers)
	for _, server := range s.servers {
		if s.Graph == nil || s.Graph.UsesToolset(server.Toolset) {
			server.Start()
		}
	}
}

// grantedServers lists those whose tools some model of the run may be offered.
// A pass is told its tools once, so the chains that it loads at need count too.
func (s *Setup) grantedServers() []*mcpclient.Server {
	if s.Graph == nil {
		return s.servers
	}
	services := []string{engine.CompactChain, engine.JudgeChain}
	for _, hook := range s.Settings.Hooks {
		if hook.Chain != "" {
			services = append(services, hook.Chain)
		}
	}
	graphs := []*chains.Graph{s.Graph}
	for _, name := range services {
		if graph, err := s.load(name); err == nil { // whoever needs it reports the error
			graphs = append(graphs, graph)
		}
	}
	return slices.DeleteFunc(slices.Clone(s.servers), func(server *mcpclient.Server) bool {
		isGranted := slices.ContainsFunc(graphs, func(g *chains.Graph) bool { return g.GrantsToolset(server.Toolset) })
		return !isGranted && !s.Graph.MayDelegateToolset(server.Toolset)
	})
}

// specs lists the tools that the chain's models can be offered, the servers' last. tell gets each server's trouble.
func (s *Setup) specs(ctx context.Context, tell func(string) error) ([]tools.Spec, error) {
	if len(s.servers) == 0 {
		return s.catalog.Specs, nil
	}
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

// instructions gives those of the servers that have a tool among these, by toolset.
func (s *Setup) instructions(specs []tools.Spec) map[string]string {
	byToolset := map[string]string{}
	for _, server := range s.servers {
		isListed := slices.ContainsFunc(specs, func(spec tools.Spec) bool { return spec.Toolset == server.Toolset })
		if text := server.Instructions(); text != "" && isListed {
			byToolset[server.Toolset] = text
		}
	}
	return byToolset
}

// Served returns the tools of the server that is this toolset, if one is. It waits for the server to start.
func Served(ctx context.Context, servers []*mcpclient.Server, toolset string) ([]tools.Tool, error) {
	for _, server := range servers {
		if server.Toolset == toolset {
			server.Await(ctx)
			return server.Tools()
		}
	}
	return nil, nil
}
