package main

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/catena/catena/cmd/internal/cli"
	"github.com/catena/catena/engine/config"
)

// mcpFlags are those of `mcp add` and `mcp update`.
type mcpFlags struct {
	given                config.MCPServer
	env, headers, inject []string
}

func (f *mcpFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.given.Transport, "transport", "", "stdio, http or sse (default: http with a URL, else stdio)")
	flags.StringVar(&f.given.Command, "command", "", "the `program` that a stdio server is")
	flags.StringSliceVar(&f.given.Args, "args", nil, "its arguments, separated by commas")
	flags.StringArrayVar(&f.env, "env", nil, "a variable for it, as `NAME=VALUE` (repeatable)")
	flags.StringVar(&f.given.URL, "url", "", "the address of an http or sse server")
	flags.StringArrayVar(&f.headers, "header", nil, "a header, as `'Name: value'` (repeatable)")
	flags.StringArrayVar(&f.inject, "inject", nil, "an argument that is added to calls and hidden from the model, as `NAME=VALUE` (repeatable)")
	flags.StringVar(&f.given.Timeout, "timeout", "", "how long a call may take, in seconds or like 90s (default 5m)")
	flags.StringVar(&f.given.AuthType, "auth-type", "", "bearer, oauth, or none to drop the token")
	flags.StringVar(&f.given.AuthEnv, "auth-env", "", "the environment `variable` that holds the bearer token")
	flags.StringVar(&f.given.Token, "auth-token", "", "the bearer `token`, kept in a file that only you can read")
	flags.StringVar(&f.given.OAuth.ClientID, "oauth-client-id", "", "the `id` of a client that you have registered for signing in")
	flags.StringVar(&f.given.OAuth.ClientSecretEnv, "oauth-client-secret-env", "", "the environment `variable` that holds that client's secret")
	flags.StringVar(&f.given.OAuth.ClientMetadataURL, "oauth-client-metadata-url", "", "the `address` of your client ID metadata document")
	flags.IntVar(&f.given.OAuth.CallbackPort, "oauth-callback-port", 0, "the `port` in your client's redirect address, http://localhost:PORT/callback")
	flags.StringVar(&f.given.OAuth.Scopes, "oauth-scopes", "", "the `scopes` to ask for, separated by spaces (default: those that the server names)")
}

// applyOAuth lays over a server's client the flags that were given.
func (f *mcpFlags) applyOAuth(changed func(string) bool, client *config.MCPOAuth) {
	given := f.given.OAuth
	if changed("oauth-client-id") {
		client.ClientID = given.ClientID
	}
	if changed("oauth-client-secret-env") {
		client.ClientSecretEnv = given.ClientSecretEnv
	}
	if changed("oauth-client-metadata-url") {
		client.ClientMetadataURL = given.ClientMetadataURL
	}
	if changed("oauth-callback-port") {
		client.CallbackPort = given.CallbackPort
	}
	if changed("oauth-scopes") {
		client.Scopes = given.Scopes
	}
}

// apply lays over a server the flags that were given, and the URL or command after its name.
func (f *mcpFlags) apply(cmd *cobra.Command, server *config.MCPServer, target []string) error {
	changed := cmd.Flags().Changed
	if err := f.readTarget(target); err != nil {
		return err
	}
	f.retarget(server)
	f.applyOAuth(changed, &server.OAuth)
	if changed("args") || f.given.Args != nil {
		server.Args = f.given.Args
	}
	if changed("timeout") {
		server.Timeout = withUnit(f.given.Timeout)
	}
	switch {
	case f.given.AuthType == "none" || changed("auth-type") && f.given.AuthType == "":
		server.AuthType, server.AuthEnv, server.Token = "", "", ""
	case changed("auth-env") || changed("auth-token") || f.given.AuthType == config.MCPOAuthType:
		server.AuthType, server.AuthEnv, server.Token = f.given.AuthType, f.given.AuthEnv, f.given.Token
	case changed("auth-type"):
		server.AuthType = f.given.AuthType
	}
	return cmp.Or(
		readPairs(&server.Env, f.env, "=", "--env takes NAME=VALUE"),
		readPairs(&server.Headers, f.headers, ":=", "--header takes 'Name: value'"),
		readPairs(&server.Inject, f.inject, "=", "--inject takes NAME=VALUE"),
	)
}

func (f *mcpFlags) readTarget(target []string) (err error) {
	switch {
	case len(target) == 0:
	case f.given.URL+f.given.Command != "":
		return cli.Usagef("give the server with --url or --command, or after its name, but not both; --args takes its arguments separated by commas")
	case len(target) == 1 && strings.Contains(target[0], "://"):
		f.given.URL = target[0]
	default:
		f.given.Command, f.given.Args = target[0], append(slices.Clone(target[1:]), f.given.Args...)
	}
	if strings.HasPrefix(f.given.Command, "${") {
		return nil
	}
	// The server will be started in other folders than this one.
	if strings.HasPrefix(f.given.Command, ".") || filepath.Base(f.given.Command) != f.given.Command && filepath.IsLocal(f.given.Command) && !strings.Contains(f.given.Command, " ") {
		f.given.Command, err = filepath.Abs(f.given.Command)
	}
	return err
}

// retarget sets where the server is. A move between a command and a URL drops what only the old kind has.
func (f *mcpFlags) retarget(server *config.MCPServer) {
	if f.given.URL != "" && server.Command != "" || f.given.Command != "" && server.URL != "" {
		*server = config.MCPServer{Name: server.Name, Inject: server.Inject, Timeout: server.Timeout}
	}
	server.Transport = cmp.Or(f.given.Transport, server.Transport)
	server.Command, server.URL = cmp.Or(f.given.Command, server.Command), cmp.Or(f.given.URL, server.URL)
}

func withUnit(timeout string) string {
	seconds, err := strconv.Atoi(timeout)
	switch {
	case err != nil:
		return timeout
	case seconds == 0:
		return ""
	}
	return timeout + "s"
}

// readPairs replaces a map, if any pairs were given. It quotes none, as they may be secrets.
func readPairs(into *map[string]string, pairs []string, separators, usage string) error {
	if pairs == nil {
		return nil
	}
	*into = map[string]string{}
	for _, pair := range pairs {
		at := strings.IndexAny(pair, separators)
		switch {
		case pair == "":
		case at < 1:
			return cli.Usagef("%s", usage)
		case pair[at] == ':':
			(*into)[strings.TrimSpace(pair[:at])] = strings.TrimSpace(pair[at+1:])
		default:
			(*into)[pair[:at]] = pair[at+1:]
		}
	}
	return nil
}
