package config

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/catena/catena/engine/redact"
)

// MCPOAuth says which client signs in to a server. Without any of it, a client is registered at sign-in.
type MCPOAuth struct {
	// ClientID names a client that was registered beforehand, and ClientSecretEnv the variable that holds its secret.
	ClientID        string `json:"client_id,omitempty"`
	ClientSecretEnv string `json:"client_secret_env,omitempty"`
	// ClientMetadataURL is the address of a client ID metadata document.
	ClientMetadataURL string `json:"client_metadata_url,omitempty"`
	CallbackPort      int    `json:"callback_port,omitempty"`
	// Scopes, separated by spaces, are asked for in place of those that the server names.
	Scopes string `json:"scopes,omitempty"`
}

// problem continues a sentence about the server, or is "".
func (o MCPOAuth) problem() string {
	const lastPort = 65535
	document, err := url.Parse(o.ClientMetadataURL)
	switch {
	case !isVariableName(o.ClientSecretEnv):
		return "needs the name of the variable that holds its client's secret, not the secret"
	case o.ClientSecretEnv != "" && o.ClientID == "":
		return "has a client's secret but no client id"
	case o.ClientMetadataURL != "" && (err != nil || document.Scheme != "https" || len(document.Path) < 2):
		return "needs an https address with a path for its client metadata document"
	case o.CallbackPort < 0 || o.CallbackPort > lastPort:
		return fmt.Sprintf("needs a callback port from 1 to %d", lastPort)
	}
	return ""
}

// A SignIn is what a server's authorisation server granted, and what it takes to renew that.
type SignIn struct {
	AccessToken  string    `json:"access_token,omitempty"`
	RefreshToken string    `json:"refresh_token,omitempty"`
	Expiry       time.Time `json:"expiry,omitzero"`
	// Replaced is the access token before this one. It is still hidden, since it may be good until it runs out.
	Replaced string `json:"replaced,omitempty"`
	// Scopes are those that the next sign-in asks for too.
	Scopes []string `json:"scopes,omitempty"`

	TokenURL       string `json:"token_url"`
	Resource       string `json:"resource"`
	ClientID       string `json:"client_id"`
	ClientSecret   string `json:"client_secret,omitempty"`
	SecretInHeader bool   `json:"secret_in_header,omitempty"`
}

// Lasts reports whether the access token is good for this much longer.
func (s SignIn) Lasts(d time.Duration) bool {
	return s.AccessToken != "" && (s.Expiry.IsZero() || time.Until(s.Expiry) > d)
}

// Secrets lists what is to be hidden wherever it turns up.
func (s SignIn) Secrets() (secrets []redact.Secret) {
	secrets = append(secrets, redact.Credential("access_token", s.AccessToken)...)
	secrets = append(secrets, redact.Credential("access_token", s.Replaced)...)
	secrets = append(secrets, redact.Credential("refresh_token", s.RefreshToken)...)
	return append(secrets, redact.Credential("client_secret", s.ClientSecret)...)
}

// SignInSecrets lists the secrets of all sign-ins, which change while a run goes on.
func (h Folder) SignInSecrets() []redact.Secret {
	keys, _ := h.readKeys() // whoever needs one reports a damaged file
	return signInSecrets(keys)
}

func signInSecrets(keys map[string]string) (secrets []redact.Secret) {
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if strings.HasPrefix(key, signInPrefix) {
			secrets = append(secrets, decodeSignIn(keys[key]).Secrets()...)
		}
	}
	return secrets
}

// A SignInState is what is known of a sign-in without asking its server.
type SignInState string

// A server that takes no sign-in has the state "".
const (
	// NotSignedIn is that of a server that may need no sign-in, and SignInMissing of one whose settings say that it does.
	NotSignedIn   SignInState = "none"
	SignInMissing SignInState = "missing"
	SignedIn      SignInState = "signed in"
	SignInExpired SignInState = "expired"
)

// SignInState is that of a server from [Folder.UnlockMCPServer], as it was then.
func (s MCPServer) SignInState() SignInState { return s.signInState }

// SignInPlace returns where the sign-in of a server from [Folder.UnlockMCPServer] is kept.
// One that is a command, or has a token of its own, takes none.
func (s MCPServer) SignInPlace() (_ SignInPlace, takesOne bool) {
	return s.signInPlace, s.signInState != ""
}

func (s MCPServer) hasAuthorization() bool {
	for name := range s.Headers {
		if strings.EqualFold(name, "Authorization") {
			return true
		}
	}
	return s.Token != ""
}

// withSignIn notes the sign-in's place and state. A session starts a server anew when the state has changed.
func (h Folder) withSignIn(s MCPServer) (MCPServer, error) {
	if s.Protocol() == MCPStdio || s.hasAuthorization() {
		return s, nil
	}
	s.signInPlace = h.SignInPlaceOf(s)
	stored, err := s.signInPlace.Read()
	switch {
	case stored == nil && (s.AuthType == MCPOAuthType || s.OAuth != MCPOAuth{}):
		s.signInState = SignInMissing
	case stored == nil:
		s.signInState = NotSignedIn
	case stored.RefreshToken != "" || stored.Lasts(0):
		s.signInState = SignedIn
	default:
		s.signInState = SignInExpired
	}
	return s, err
}

const signInPrefix = "oauth/"

// signInKey binds a sign-in to the address, so that no other server of that name is sent
// its tokens, and to the name, so that one address can be used with two accounts.
func signInKey(s MCPServer) string { return signInPrefix + s.Name + "/" + digestOf(s.URL) }

// A SignInPlace is one server's entry in the key file.
type SignInPlace struct{ home, key string }

// SignInPlaceOf finds the place of any server's sign-in, even of one that cannot be unlocked.
func (h Folder) SignInPlaceOf(s MCPServer) SignInPlace {
	s, _ = s.expanded() // with a variable missing from its address, it has no sign-in
	return SignInPlace{h.Dir, signInKey(s)}
}

// Read returns the sign-in, or nil if there is none. One that is damaged has expired.
func (p SignInPlace) Read() (*SignIn, error) {
	keys, err := Folder{Dir: p.home}.readKeys()
	if err != nil || keys[p.key] == "" {
		return nil, err
	}
	stored := decodeSignIn(keys[p.key])
	return &stored, nil
}

func decodeSignIn(text string) (stored SignIn) {
	if json.Unmarshal([]byte(text), &stored) != nil {
		return SignIn{}
	}
	return stored
}

// Change stores what change makes of the sign-in; nil is none.
//
// No other process changes this sign-in meanwhile. A refresh token may be good for one use, and a
// second use may end the whole grant, so it must be read, spent and replaced under one lock.
// That is not the home's lock, since a slow server must hold up nothing else.
func (p SignInPlace) Change(ctx context.Context, change func(*SignIn) (*SignIn, error)) (err error) {
	locks := filepath.Join(p.home, "locks")
	if err := os.MkdirAll(locks, 0o700); err != nil {
		return fmt.Errorf("lock the sign-in: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock := flock.New(filepath.Join(locks, "sign-in-"+digestOf(p.key)[:24]))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return fmt.Errorf("lock the sign-in: %w", err)
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	stored, err := p.Read()
	if err != nil {
		return err
	}
	if stored, err = change(stored); err != nil {
		return err
	}
	var text []byte
	if stored != nil {
		if text, err = json.Marshal(stored); err != nil {
			return err
		}
	}
	return Folder{Dir: p.home}.SetAPIKey(p.key, string(text))
}
