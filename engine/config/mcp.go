package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/catena/catena/schemas"
)

// The transports of an [MCPServer].
const (
	MCPStdio = "stdio"
	MCPHTTP  = "http"
	MCPSSE   = "sse"
)

// MCPOAuthType is the [MCPServer.AuthType] of a server that is known to need a sign-in.
const MCPOAuthType = "oauth"

// An MCPServer offers tools and prompts over the Model Context Protocol.
// [Folder.SaveMCPServer] stores one with its secrets kept apart.
type MCPServer struct {
	Name string `json:"name"`
	// Transport may be left out: see [MCPServer.Protocol].
	Transport string            `json:"transport,omitempty"`
	Command   string            `json:"command,omitempty"`
	Args      []string          `json:"args,omitempty"`
	Env       map[string]string `json:"env,omitempty"`
	// Cwd is the folder that the command runs in, from the project's.
	Cwd     string            `json:"cwd,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// Inject holds arguments that are added to calls and hidden from the model.
	Inject map[string]string `json:"inject,omitempty"`
	// DisabledTools names the tools that are left out.
	DisabledTools []string `json:"disabled_tools,omitempty"`
	// Timeout limits each call, as in "90s".
	Timeout string `json:"timeout,omitempty"`
	// AuthType is "", "bearer" or "oauth". A bearer token comes from the variable AuthEnv, else from Token.
	AuthType string `json:"auth_type,omitempty"`
	AuthEnv  string `json:"auth_env,omitempty"`
	// Token is never in config.json.
	Token string   `json:"-"`
	OAuth MCPOAuth `json:"oauth,omitzero"`

	ofUser bool // only the user's own servers are given stored secrets
	origin origin
	// These are set by [Folder.UnlockMCPServer]. written is the server before its ${VARIABLES} were filled in.
	written     *MCPServer
	signInPlace SignInPlace
	signInState SignInState
}

// An origin is the project that a server comes from, and the digest of the files that it named when it was read.
type origin struct{ home, root, pin string }

// Dir returns the folder that a project's server runs in, or "" for any other server.
func (s MCPServer) Dir() string { return s.origin.root }

// ShellName returns the name as it is typed in a command.
func (s MCPServer) ShellName() string {
	quoted, _ := syntax.Quote(s.Name, syntax.LangBash) // only a NUL fails, and no valid name has one
	return quoted
}

// Protocol returns the transport, which unless it is given is http for a URL and stdio otherwise.
func (s MCPServer) Protocol() string {
	if s.Transport == "" && s.URL != "" {
		return MCPHTTP
	}
	return cmp.Or(s.Transport, MCPStdio)
}

// Toolset returns what chains and policies call the server: its name, with "_"
// for all but letters, digits and "-", and after "mcp-" if a built-in toolset has that name.
func (s MCPServer) Toolset() string {
	name := strings.Map(func(r rune) rune {
		if r == '-' || r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '_'
	}, s.Name)
	if _, builtin := schemas.FindToolset(name); builtin || name == "" {
		return "mcp-" + name
	}
	return name
}

// check returns the first invalid field. It quotes no value that may be a secret.
func (s MCPServer) check() (field string, err error) {
	fault := func(field, problem string, args ...any) (string, error) {
		return field, fmt.Errorf("MCP server %q %s", s.Name, fmt.Sprintf(problem, args...))
	}
	local := s.Protocol() == MCPStdio
	limit, badLimit := time.ParseDuration(s.Timeout)
	switch {
	case strings.TrimSpace(s.Name) == "" || strings.ContainsFunc(s.Name, func(r rune) bool { return r == '/' || unicode.IsControl(r) }):
		return "name", fmt.Errorf("%q cannot name an MCP server; use a word with no slash", s.Name)
	case !slices.Contains([]string{MCPStdio, MCPHTTP, MCPSSE}, s.Protocol()):
		return fault("transport", "cannot have the transport %q; use stdio, http or sse", s.Transport)
	case local && (s.URL != "" || len(s.Headers) > 0 || s.AuthType+s.AuthEnv+s.Token != "" || s.OAuth != MCPOAuth{}):
		return fault("name", "uses stdio, which has no url, headers or token; give a secret to its command with env")
	case local && strings.TrimSpace(s.Command) == "":
		return fault("name", "needs a command to start, or a url")
	case !local && (s.Command+s.Cwd != "" || len(s.Args)+len(s.Env) > 0):
		return fault("name", "uses %s, which has no command, args or env", s.Protocol())
	case !local && !isWebAddress(s.URL) && (s.written != nil || !hasReference(s.URL)):
		return fault("url", "needs a whole address, such as http://localhost:3001/mcp")
	case s.AuthType != "" && s.AuthType != "bearer" && s.AuthType != MCPOAuthType:
		return fault("auth_type", "cannot have the auth type %q; use bearer or oauth", s.AuthType)
	case s.AuthType == MCPOAuthType && s.AuthEnv+s.Token != "":
		return fault("auth_type", "signs in with OAuth, and so has no token of its own")
	case s.OAuth.problem() != "":
		return fault("oauth", "%s", s.OAuth.problem())
	case !isVariableName(s.AuthEnv):
		return fault("auth_env", "needs the name of an environment variable, such as GITHUB_TOKEN, not its value")
	case strings.ContainsFunc(s.Token, unicode.IsControl):
		return fault("name", "has a line break or another control character in its token; copy it again")
	case s.Timeout != "" && (badLimit != nil || limit <= 0):
		return fault("timeout", "cannot have the timeout %q; use a length of time such as 90s or 5m", s.Timeout)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		if name == "" || strings.ContainsAny(name, " :") || strings.ContainsFunc(name+s.Headers[name], unicode.IsControl) {
			return fault("headers", "has a header with a space in its name or a line break in its value")
		}
	}
	return "", nil
}

func (c *Config) mcpProblems() (found []problem) {
	names := map[string]string{}
	for i, server := range c.MCPServers {
		field, err := server.check()
		if other, taken := names[server.Toolset()]; err == nil && taken {
			field, err = "name", fmt.Errorf("the MCP server %q is already the toolset %s; choose another name", other, server.Toolset())
		}
		names[server.Toolset()] = server.Name
		if err != nil {
			found = append(found, problem{pointerTo([]string{"mcp_servers", fmt.Sprint(i), field}), err})
		}
	}
	return found
}

// AddMCPServers adds the servers whose names are not taken. It saves nothing.
func (c *Config) AddMCPServers(servers []MCPServer) {
	for _, server := range servers {
		if c.mcpIndex(server.Name) < 0 {
			server.ofUser = false
			c.MCPServers = append(c.MCPServers, server)
		}
	}
}

func (c *Config) mcpIndex(name string) int {
	return slices.IndexFunc(c.MCPServers, func(s MCPServer) bool { return s.Name == name })
}
