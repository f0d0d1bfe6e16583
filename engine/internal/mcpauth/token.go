// Package mcpauth signs in to MCP servers with OAuth, and keeps a sign-in alive.
// Only [Login] needs a person; nothing else here waits for one.
package mcpauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/catena/catena/engine/config"
)

const (
	// margin is how long a token must still last to be sent.
	margin       = 10 * time.Second
	requestLimit = 20 * time.Second
)

// ErrExpired says that only a new sign-in will do.
var ErrExpired = errors.New("its sign-in has expired")

// Current returns the sign-in, renewed if it has run out, or nil if there is none.
// refused is an access token that the server has just turned down, or "".
func Current(ctx context.Context, place config.SignInPlace, refused string) (*config.SignIn, error) {
	needsNothing := func(s *config.SignIn) bool {
		return s == nil || s.AccessToken != refused && (s.Lasts(margin) || s.RefreshToken == "" && s.Lasts(0))
	}
	current, err := place.Read()
	if err != nil || needsNothing(current) {
		return current, err
	}
	err = place.Change(ctx, func(stored *config.SignIn) (*config.SignIn, error) {
		if current = stored; needsNothing(stored) { // another process came first
			return stored, nil
		}
		return stored, renew(ctx, stored)
	})
	if err == nil && current != nil && current.AccessToken == "" {
		err = ErrExpired
	}
	return current, err
}

// renew replaces a sign-in's tokens, or empties them if the grant has ended. After an error they may still be good.
func renew(ctx context.Context, s *config.SignIn) error {
	if s.RefreshToken == "" {
		s.AccessToken = ""
		return nil
	}
	// The oauth2 package's own refresh cannot name the resource, which MCP requires. This form of request takes any grant.
	request := clientcredentials.Config{
		ClientID: s.ClientID, ClientSecret: s.ClientSecret, TokenURL: s.TokenURL, AuthStyle: oauth2.AuthStyleInParams,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {s.RefreshToken}, "resource": {s.Resource}},
	}
	if s.SecretInHeader {
		request.AuthStyle = oauth2.AuthStyleInHeader
	}
	// Once the old token is on its way it is spent, so the answer is awaited even if the turn is cancelled.
	token, err := request.Token(context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, newClient()))
	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case err == nil:
		s.Replaced = s.AccessToken
		s.AccessToken, s.RefreshToken, s.Expiry = token.AccessToken, token.RefreshToken, token.Expiry
	case !refused:
		return fmt.Errorf("its sign-in could not be renewed (%w)", err)
	case slices.Contains([]string{"invalid_grant", "invalid_client", "invalid_token", "unauthorized_client"}, refusal.ErrorCode):
		s.AccessToken, s.RefreshToken = "", ""
	default:
		return fmt.Errorf("its sign-in could not be renewed (%s answered %s)", refusal.Response.Request.URL.Host, refusal.Response.Status)
	}
	return nil
}

// NoteScopes reports whether a response refuses a sign-in for want of a scope. If so, the next sign-in asks for that too.
func NoteScopes(ctx context.Context, place config.SignInPlace, resp *http.Response) (wanted bool, err error) {
	if resp.StatusCode != http.StatusForbidden || challengeOf(resp)["error"] != "insufficient_scope" {
		return false, nil
	}
	return true, place.Change(ctx, func(stored *config.SignIn) (*config.SignIn, error) {
		if stored != nil {
			stored.Scopes = withScopes(stored.Scopes, challengeOf(resp)["scope"])
		}
		return stored, nil
	})
}

// Logout forgets a sign-in, and reports whether there was one.
func Logout(ctx context.Context, place config.SignInPlace) (had bool, err error) {
	err = place.Change(ctx, func(stored *config.SignIn) (none *config.SignIn, _ error) {
		had = stored != nil
		return none, nil
	})
	return had, err
}
