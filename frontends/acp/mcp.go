package acp

import (
	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine/config"
)

// mcpServers reads the servers that the editor passes. The session reports one that cannot be used.
func mcpServers(passed []sdk.McpServer) (servers []config.MCPServer) {
	for _, p := range passed {
		switch {
		case p.Stdio != nil:
			env := map[string]string{}
			for _, variable := range p.Stdio.Env {
				env[variable.Name] = variable.Value
			}
			servers = append(servers, config.MCPServer{Name: p.Stdio.Name, Command: p.Stdio.Command, Args: p.Stdio.Args, Env: env})
		case p.Http != nil:
			servers = append(servers, remoteServer(p.Http.Name, config.MCPHTTP, p.Http.Url, p.Http.Headers))
		case p.Sse != nil:
			servers = append(servers, remoteServer(p.Sse.Name, config.MCPSSE, p.Sse.Url, p.Sse.Headers))
		case p.Acp != nil:
			servers = append(servers, config.MCPServer{Name: p.Acp.Name, Transport: "acp"})
		}
	}
	return servers
}

func remoteServer(name, transport, url string, headers []sdk.HttpHeader) config.MCPServer {
	server := config.MCPServer{Name: name, Transport: transport, URL: url, Headers: map[string]string{}}
	for _, header := range headers {
		server.Headers[header.Name] = header.Value
	}
	return server
}
