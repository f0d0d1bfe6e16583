package acp

import (
	"context"

	sdk "github.com/coder/acp-go-sdk"
)

const (
	codeAuthRequired = -32000
	setupMethod      = "setup"
)

// SignIn is how an editor runs Catena's setup in a terminal of its own.
type SignIn struct {
	// Command and Args are the whole command, for an editor that takes one.
	Command string
	Args    []string
	// Flag does the same when it is added to the command that started the agent.
	Flag string
}

// terminalCommand is Zed's form of a terminal sign-in.
type terminalCommand struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Label   string   `json:"label"`
}

type authMethod struct {
	ID          string                     `json:"id"`
	Name        string                     `json:"name"`
	Description string                     `json:"description"`
	Type        string                     `json:"type,omitempty"`
	Args        []string                   `json:"args,omitempty"`
	Meta        map[string]terminalCommand `json:"_meta,omitempty"`
}

type initializeResponse struct {
	ProtocolVersion   sdk.ProtocolVersion   `json:"protocolVersion"`
	AgentInfo         *sdk.Implementation   `json:"agentInfo"`
	AuthMethods       []authMethod          `json:"authMethods"`
	AgentCapabilities sdk.AgentCapabilities `json:"agentCapabilities"`
}

// authMethods offers setup in each form that the editor says it can run.
func (a *agent) authMethods(offers *capabilities) []authMethod {
	var takesCommand bool
	_ = offers.Meta.Get("terminal-auth", &takesCommand) // absent means no
	signIn, takesFlag := a.opts.SignIn, offers.Auth.Terminal
	if signIn == nil || !takesCommand && !takesFlag {
		return []authMethod{}
	}
	method := authMethod{ID: setupMethod, Name: "Set up Catena", Description: "Choose a model in a terminal"}
	if takesFlag {
		method.Type, method.Args = "terminal", []string{signIn.Flag}
	}
	if takesCommand {
		method.Meta = map[string]terminalCommand{"terminal-auth": {signIn.Command, signIn.Args, method.Name}}
	}
	return []authMethod{method}
}

// requireSetup makes the editor show its sign-in button, which it does only for this error from session/new.
func (a *agent) requireSetup(ctx context.Context, cwd string) error {
	opts := a.opts.Session
	opts.Dir = cwd
	if offers := a.offers.Load(); offers == nil || len(a.authMethods(offers)) == 0 || !a.home.NeedsSetup(ctx, opts) {
		return nil
	}
	return rpcError(codeAuthRequired, "Catena has no model yet. Set one up here, or run `catena setup` in a terminal.")
}

// authenticate has nothing to do: the terminal has saved the settings, and each session reads them anew.
func (a *agent) authenticate(_ context.Context, req sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	if req.MethodId != setupMethod {
		return sdk.AuthenticateResponse{}, rpcError(codeInvalidParams, "There is no sign-in method %q. Run `catena setup` in a terminal.", req.MethodId)
	}
	return sdk.AuthenticateResponse{}, nil
}
