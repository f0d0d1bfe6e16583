package wire

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/catena/catena/engine/redact"
)

// An Endpoint is a server's address and the means to reach it. As a transport
// it adds the key and turns an error status into an [*Error], which keeps the
// Retry-After header that client libraries drop.
type Endpoint struct {
	URL       *url.URL
	Transport http.RoundTripper
	APIKey    func() (string, error) // may be nil
	// Usual says that URL is the one that the backend's type has by default.
	Usual bool
	// KeyHeader names the header that takes this key bare. Nil or empty means a bearer token.
	KeyHeader func(key string) string
	// Header gives what the user adds to every request. It may be nil.
	Header func() (http.Header, error)
	// Witness may be nil.
	Witness *Witness
}

// Root is the URL without its "/v1". Users give it either way, and a server's own API lies beside that.
func (e Endpoint) Root() *url.URL {
	root := *e.URL
	root.Path = strings.TrimSuffix(strings.TrimRight(root.Path, "/"), "/v1")
	root.RawPath = strings.TrimSuffix(strings.TrimRight(root.RawPath, "/"), "/v1")
	return &root
}

// Client returns an HTTP client that goes through the endpoint.
func (e Endpoint) Client() *http.Client { return &http.Client{Transport: e} }

// RoundTrip implements [http.RoundTripper].
func (e Endpoint) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	// Nothing is sent for a nil value, but net/http may then repeat a POST whose
	// kept-alive connection turns out to be closed.
	req.Header["Idempotency-Key"] = nil
	// Neither the key nor a header follows a redirect to another server.
	if req.URL.Host == e.URL.Host && req.URL.Scheme == e.URL.Scheme {
		if err := e.addCredentials(req.Header); err != nil {
			return nil, &Error{Kind: Unauthorized, Reason: err.Error()}
		}
	}
	resp, err := e.exchange(req)
	e.Witness.saw(req, err)
	return resp, err
}

func (e Endpoint) exchange(req *http.Request) (*http.Response, error) {
	resp, err := e.Transport.RoundTrip(req)
	if err != nil || resp.StatusCode < http.StatusBadRequest {
		return resp, err
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // the status is the news, even if the body is cut
	body = []byte(e.WithoutSecrets(string(body)))
	failure := ParseError(resp.StatusCode, body)
	failure.RetryAfter = max(failure.RetryAfter, retryAfter(resp.Header))
	return nil, failure
}

func (e Endpoint) credentials() (key string, header http.Header, err error) {
	var keyErr, headerErr error
	if e.APIKey != nil {
		key, keyErr = e.APIKey()
	}
	if e.Header != nil {
		header, headerErr = e.Header()
	}
	return key, header, cmp.Or(headerErr, keyErr)
}

// addCredentials lets the user's headers win, over the key's too.
func (e Endpoint) addCredentials(to http.Header) error {
	key, header, err := e.credentials()
	switch {
	case err != nil:
		return err
	case key == "":
	case e.KeyHeader != nil && e.KeyHeader(key) != "":
		to.Set(e.KeyHeader(key), key)
	default:
		to.Set("Authorization", "Bearer "+key)
	}
	for name := range header {
		value := header.Get(name)
		if ours := to.Get(name); ours != "" && name == "Anthropic-Beta" { // a list, and the body needs ours
			value = ours + "," + value
		}
		to.Set(name, value)
	}
	return nil
}

// WithoutSecrets hides the key and the headers' values in a server's message, since some servers quote them.
func (e Endpoint) WithoutSecrets(text string) string {
	key, header, _ := e.credentials() // what cannot be found was not sent
	secrets := redact.Credential("api_key", key)
	for name := range header {
		secrets = append(secrets, redact.Credential(name, header.Get(name))...)
	}
	return redact.Only(secrets...).Text(text)
}

// Drain reads what is left of a finished response, so that its connection can
// serve the next request. A server that holds it open is not waited for.
func Drain(body io.ReadCloser) {
	giveUp := time.AfterFunc(100*time.Millisecond, func() { _ = body.Close() })
	defer giveUp.Stop()
	_, _ = io.Copy(io.Discard, body)
}
