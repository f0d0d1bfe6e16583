// Package mcpclient turns MCP servers into toolsets and prompts. Whatever a
// server does, it costs bounded time and memory and affects no other server.
package mcpclient

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/catena/catena/engine/config"
)

// A Group is the servers of one session. It is safe for concurrent use.
type Group struct {
	// Dir is where stdio servers run.
	Dir string
	// Taken names the toolsets that no server may be.
	Taken []string
	// Unlock fills in a server's secrets.
	Unlock func(config.MCPServer) (config.MCPServer, error)
	// Changed is called, from any goroutine, when a server's prompts have changed.
	Changed func()
	// Attended says that there is a person whom servers may ask.
	Attended bool

	mu       sync.Mutex
	servers  []*Server
	closed   bool
	stopping sync.WaitGroup
}

// Configure makes the group hold these servers and no others, and returns them
// in the order given. It starts none, and leaves those that have not changed running.
func (g *Group) Configure(wanted []config.MCPServer) []*Server {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return nil
	}
	var servers []*Server
	for i, toolset := range Toolsets(wanted, g.Taken) {
		settings, invalid := g.Unlock(wanted[i])
		at := slices.IndexFunc(g.servers, func(s *Server) bool {
			return s.Toolset == toolset && reflect.DeepEqual(s.settings, settings)
		})
		if at >= 0 {
			servers = append(servers, g.servers[at])
		} else {
			servers = append(servers, newServer(g, toolset, settings, invalid))
		}
	}
	for _, old := range g.servers {
		if !slices.Contains(servers, old) {
			g.stopping.Go(old.close)
		}
	}
	g.servers = servers
	return servers
}

// Servers returns what [Group.Configure] last did.
func (g *Group) Servers() []*Server {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.servers
}

// Close stops the servers, all at once, and waits for their processes to end.
func (g *Group) Close() {
	g.mu.Lock()
	for _, server := range g.servers {
		g.stopping.Go(server.close)
	}
	g.servers, g.closed = nil, true
	g.mu.Unlock()
	g.stopping.Wait()
}

// Toolsets names each server's toolset. Of two that would share a name, the later gets a number.
func Toolsets(servers []config.MCPServer, taken []string) (names []string) {
	for _, server := range servers {
		name := server.Toolset()
		for n := 2; slices.Contains(names, name) || slices.Contains(taken, name); n++ {
			name = fmt.Sprintf("%s-%d", server.Toolset(), n)
		}
		names = append(names, name)
	}
	return names
}

// Await starts the servers together and waits for them, as [Server.Await] does for one.
func Await(ctx context.Context, servers []*Server) {
	var waiting sync.WaitGroup
	for _, server := range servers {
		waiting.Go(func() { server.Await(ctx) })
	}
	waiting.Wait()
}
