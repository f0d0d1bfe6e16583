package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/mcpauth"
)

// send makes a request with the server's token or sign-in. One that is refused for its token has
// not acted, so it goes once more with a renewed token. A refusal that stands ends the link.
func (g gateway) send(req *http.Request) (*http.Response, error) {
	settings := g.server.settings
	place, signsIn := settings.SignInPlace()
	if !signsIn {
		resp, err := sendWith(req, settings.Token)
		if err == nil && resp.StatusCode == http.StatusUnauthorized {
			_ = resp.Body.Close()
			return nil, g.refuse(fmt.Errorf("it answered %s; give it a valid token %s", resp.Status, placeOfToken(settings)))
		}
		return resp, err
	}
	refused := ""
	for range 2 {
		token, err := g.accessToken(req.Context(), place, refused)
		if err != nil && req.Context().Err() != nil {
			return nil, err
		} else if err != nil {
			return nil, g.needsSignIn(err)
		}
		resp, err := sendWith(req, token)
		if err != nil {
			return nil, err
		}
		if wanted, err := mcpauth.NoteScopes(req.Context(), place, resp); wanted {
			_ = resp.Body.Close()
			return nil, g.needsSignIn(errors.Join(errors.New("its sign-in lacks a scope that this needs"), err))
		}
		if resp.StatusCode != http.StatusUnauthorized {
			return resp, nil
		}
		_ = resp.Body.Close()
		if refused = token; token == "" {
			return nil, g.refuse(fmt.Errorf("it answered %s; sign in with `catena mcp login %s`, or give it a token %s", resp.Status, settings.ShellName(), placeOfToken(settings)))
		}
	}
	return nil, g.needsSignIn(errors.New("it refuses its sign-in, even when that is renewed"))
}

func placeOfToken(settings config.MCPServer) string {
	if settings.Dir() != "" {
		return "in the project's file, as the header `Authorization: Bearer ${VARIABLE}`"
	}
	return fmt.Sprintf("with `catena mcp update %s --auth-token TOKEN`", settings.ShellName())
}

func (g gateway) needsSignIn(reason error) error {
	return g.refuse(fmt.Errorf("%w; sign in again with `catena mcp login %s`", reason, g.server.settings.ShellName()))
}

// sendWith sends a copy of a request, so that it can be sent again. The token may be "".
func sendWith(req *http.Request, token string) (_ *http.Response, err error) {
	req = req.Clone(req.Context())
	if req.GetBody != nil {
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return http.DefaultTransport.RoundTrip(req)
}

// accessToken gives "" if nobody is signed in. It reads the store each time, where other processes renew and end sign-ins.
func (g gateway) accessToken(ctx context.Context, place config.SignInPlace, refused string) (string, error) {
	g.renewing.RLock()
	defer g.renewing.RUnlock()
	current, err := mcpauth.Current(ctx, place, refused)
	if current == nil {
		return "", err
	}
	g.server.secrets.Add(current.Secrets()...)
	return current.AccessToken, err
}

// outlastRenewal keeps the process from ending between spending a refresh token and storing the next.
func (g gateway) outlastRenewal() {
	<-g.wire.Done()
	g.renewing.Lock()
	defer g.renewing.Unlock()
}
