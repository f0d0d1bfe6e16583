package effects

import (
	"fmt"
	"slices"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/providers"
)

// UnlockMCPServer gives a server its secrets. A model's key reaches only a command whose settings refer to it, and never an address.
func UnlockMCPServer(home config.Folder, server config.MCPServer) (config.MCPServer, error) {
	server, err := home.UnlockMCPServer(server)
	sent := slices.DeleteFunc(append(server.Variables(), server.AuthEnv, server.OAuth.ClientSecretEnv), func(name string) bool { return name == "" })
	if server.Protocol() == config.MCPStdio || len(sent) == 0 {
		return server, err
	}
	settings, unread := home.Load()
	if unread != nil {
		return server, unread
	}
	for _, name := range sent {
		if slices.Contains(providers.KeyVariables(), name) ||
			slices.ContainsFunc(settings.Backends, func(b config.Backend) bool { return b.APIKeyEnv == name }) {
			return server, fmt.Errorf("%s holds a model's key, which no MCP server is sent; give it a token of its own", name)
		}
	}
	return server, err
}

func (r *Resources) unlock(server config.MCPServer) (config.MCPServer, error) {
	return UnlockMCPServer(r.home, server)
}

// hideRenewedTokens tells the vault of the tokens that this process or another has stored since the pass began.
func (e *Effects) hideRenewedTokens() {
	vault := e.wiring.Vault
	if vault.Entering == nil || !slices.ContainsFunc(e.setup.Settings.MCPServers, func(s config.MCPServer) bool { return s.URL != "" }) {
		return
	}
	tokens := e.setup.resources.home.SignInSecrets()
	vault.Entering.Add(tokens...)
	vault.Leaving.Add(tokens...)
}
