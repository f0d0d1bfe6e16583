package acp

import (
	"context"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/catena/catena/engine/doctor"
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
	// Flag does the same when it is added to the command that started the agent, as the protocol has an editor do.
	Flag string
}

// authMethods offers setup in each form that the editor says it can run.
func (a *agent) authMethods(offers *capabilities) []sdk.AuthMethod {
	var takesCommand bool
	_ = offers.Meta.Get("terminal-auth", &takesCommand) // absent means no
	signIn, takesFlag := a.opts.SignIn, offers.Auth.Terminal
	if signIn == nil || !takesCommand && !takesFlag {
		return nil
	}
	const name, description = "Set up Catena", "Choose a model in a terminal"
	var meta sdk.Meta
	if takesCommand {
		meta = zedMeta("terminal-auth", zedSignIn{Command: signIn.Command, Args: signIn.Args, Label: name})
	}
	if takesFlag {
		return []sdk.AuthMethod{{Terminal: &sdk.AuthMethodTerminalInline{
			Id: setupMethod, Name: name, Description: new(description), Args: []string{signIn.Flag}, Meta: meta,
		}}}
	}
	return []sdk.AuthMethod{{Agent: &sdk.AuthMethodAgent{Id: setupMethod, Name: name, Description: new(description), Meta: meta}}}
}

// requireSetup makes the editor show its sign-in button, which it does only for this error from session/new.
func (a *agent) requireSetup(ctx context.Context, cwd string) error {
	opts := a.opts.Session
	opts.Dir = cwd
	if offers := a.offers.Load(); offers == nil || len(a.authMethods(offers)) == 0 || !doctor.NeedsSetup(ctx, a.home, opts) {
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

// authStatus says whether a thread could be opened without setup. No key is tried.
func (a *agent) authStatus(ctx context.Context, _ sdk.UnstableAuthStatusRequest) (sdk.UnstableAuthStatusResponse, error) {
	state := sdk.UnstableAuthStateNotRequired
	switch hasKey, err := doctor.HasKey(a.home); {
	case err != nil: // opening a thread explains it
		state = sdk.UnstableAuthStateUnknown
	case hasKey:
		state = sdk.UnstableAuthStateAuthenticated
	case doctor.NeedsSetup(ctx, a.home, a.opts.Session):
		state = sdk.UnstableAuthStateUnauthenticated
	}
	return sdk.UnstableAuthStatusResponse{State: state}, nil
}
