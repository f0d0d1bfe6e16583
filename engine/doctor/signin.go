package doctor

import (
	"context"
	"fmt"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/mcpauth"
	"github.com/catena/catena/engine/redact"
)

// A Person is who signs in to an MCP server.
type Person = mcpauth.Person

// SignIn has a person sign in to an MCP server with OAuth, and stores the tokens.
func SignIn(ctx context.Context, home config.Folder, server config.MCPServer, person Person) error {
	server, err := effects.UnlockMCPServer(home, server)
	if err == nil {
		err = mcpauth.Login(ctx, server, person)
	}
	if err != nil {
		secrets := redact.New(append(server.Secrets(), redact.Environment()...)...)
		return secrets.Error(fmt.Errorf("`catena mcp login %s` failed: %w", server.ShellName(), err))
	}
	return nil
}

// SignOut forgets the sign-in to an MCP server, and reports whether there was one.
func SignOut(ctx context.Context, home config.Folder, server config.MCPServer) (had bool, err error) {
	return mcpauth.Logout(ctx, home.SignInPlaceOf(server))
}

// SignInOf gives the state of an MCP server's sign-in, and what is in the server's way. It asks no server.
func SignInOf(home config.Folder, server config.MCPServer) (config.SignInState, error) {
	server, err := effects.UnlockMCPServer(home, server)
	state := server.SignInState()
	if err == nil && (state == config.SignInMissing || state == config.SignInExpired) {
		err = fmt.Errorf("its sign-in is %s; run `catena mcp login %s`", state, server.ShellName())
	}
	return state, err
}
