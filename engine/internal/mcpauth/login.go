package mcpauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/catena/catena/engine/config"
)

// A Person is who signs in.
type Person struct {
	// Visit sends them to a page, and does not wait.
	Visit func(address string)
	// Pasted, which may be nil, gives the address at which a browser on another machine ended up.
	Pasted <-chan string
	// Tell says what is wrong with a pasted address.
	Tell func(text string)
}

// A login is one attempt to sign in.
type login struct {
	server   config.MCPServer
	person   Person
	callback *callback
	earlier  *config.SignIn
	granted  config.SignIn
}

// Login has a person sign in to an unlocked server, and stores what is granted. If it fails, an earlier sign-in stays.
func Login(ctx context.Context, server config.MCPServer, person Person) (err error) {
	place, takesOne := server.SignInPlace()
	if !takesOne {
		return errors.New("only a server with a url, and with no token or Authorization header of its own, takes a sign-in")
	}
	l := &login{server: server, person: person}
	if l.earlier, err = place.Read(); err != nil {
		return err
	}
	if l.callback, err = listen(ctx, server.OAuth.CallbackPort); err != nil {
		return err
	}
	defer l.callback.listener.Close()
	if err := l.authorize(ctx); err != nil {
		return err
	}
	return place.Change(ctx, func(*config.SignIn) (*config.SignIn, error) { return &l.granted, nil })
}

func (l *login) authorize(ctx context.Context) error {
	settings := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: l.callback.url, Client: newClient(), RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		ScopeFilter: l.scopes, AuthorizationCodeFetcher: l.fetchCode, NewTokenSource: l.keep,
	}
	if err := l.identify(settings); err != nil {
		return err
	}
	refusal, private, err := knock(ctx, l.server)
	if err != nil {
		return err
	}
	defer refusal.Body.Close()
	if private {
		// The SDK's own transport keeps a public server from pointing into a private network. This server is in one already.
		settings.Client.Transport = http.DefaultTransport
	}
	handler, err := auth.NewAuthorizationCodeHandler(settings)
	if err != nil {
		return err
	}
	// A server that lets anyone connect may still want a sign-in for some tools.
	asIfRefused := &http.Response{StatusCode: http.StatusUnauthorized, Header: refusal.Header, Body: http.NoBody}
	err = handler.Authorize(ctx, &http.Request{URL: resourceOf(ctx, refusal.Request.URL, refusal)}, asIfRefused)
	switch reachedPerson := l.granted.Resource != ""; {
	case err == nil || reachedPerson:
		return err
	case refusal.StatusCode != http.StatusUnauthorized:
		return fmt.Errorf("it asks for no sign-in (it answered %s), and none could be started: %w", refusal.Status, err)
	}
	return fmt.Errorf("%w\nIf it registers no clients itself, give `catena mcp update %s` an --oauth-client-id, or an --auth-token", err, l.server.ShellName())
}

// identify chooses the client. One that the user registered comes first, then their document, then a new registration.
func (l *login) identify(settings *auth.AuthorizationCodeHandlerConfig) error {
	client := l.server.OAuth
	if client.ClientID != "" {
		settings.PreregisteredClient = &oauthex.ClientCredentials{ClientID: client.ClientID}
		if client.ClientSecretEnv == "" {
			return nil
		}
		secret := strings.TrimSpace(os.Getenv(client.ClientSecretEnv))
		if secret == "" {
			return fmt.Errorf("it takes its client's secret from %s, which is not set", client.ClientSecretEnv)
		}
		settings.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: secret}
		return nil
	}
	if client.ClientMetadataURL != "" {
		settings.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: client.ClientMetadataURL}
	}
	settings.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
		ClientName: "Catena", RedirectURIs: []string{l.callback.url}, TokenEndpointAuthMethod: "none",
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
	}}
	return nil
}

func (l *login) scopes(discovered []string) []string {
	switch {
	case l.server.OAuth.Scopes != "":
		return strings.Fields(l.server.OAuth.Scopes)
	case l.earlier != nil:
		return withScopes(discovered, strings.Join(l.earlier.Scopes, " "))
	}
	return discovered
}

func (l *login) fetchCode(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	page, err := url.Parse(args.URL)
	if err != nil || page.Scheme != "https" && page.Scheme != "http" {
		return nil, errors.New("its sign-in page is not a web address")
	}
	l.granted.Resource = page.Query().Get("resource")
	l.person.Visit(args.URL)
	return l.callback.await(ctx, page.Query().Get("state"), l.person)
}

func (l *login) keep(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
	l.granted = config.SignIn{
		AccessToken: token.AccessToken, RefreshToken: token.RefreshToken, Expiry: token.Expiry, Scopes: client.Scopes,
		TokenURL: client.Endpoint.TokenURL, Resource: l.granted.Resource, ClientID: client.ClientID, ClientSecret: client.ClientSecret,
		SecretInHeader: client.ClientSecret != "" && client.Endpoint.AuthStyle != oauth2.AuthStyleInParams,
	}
	return oauth2.StaticTokenSource(token), nil
}
